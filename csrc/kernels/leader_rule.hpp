// The leader rule: a vector joins the most similar leader whose cosine is above the threshold, and
// the earliest of them on a tie.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/careful.hpp"
#include "kernels/kernels.hpp"

namespace dissensus {

// More than twice the worst error of a fast cosine, at any instruction level.
inline double near_call_margin(size_t dim) { return 4e-5 * (1 + dim / 65536.0); }

// Cosines this close differ only by float64 rounding, and are equal.
inline constexpr double kTie = 1e-14;

// One over a row's length, or NaN if fast cosines with the row cannot be trusted.
template <class T>
Real<T> inverse_length(const FloatKernels<T>& level, const T* row, size_t dim) {
  using R = Real<T>;
  const R square = level.dot(row, row, dim);
  const bool safe = square > kMinSquare<R> && square < kMaxSquare<R>;
  return safe ? 1 / std::sqrt(square) : std::numeric_limits<R>::quiet_NaN();
}

// The best leader so far for one vector. Offer it leaders from the earliest on.
struct Match {
  double cosine;  // Starts as the threshold.
  std::int32_t leader = -1;
  bool settled = true;

  // `fast` may be off by half the margin, or NaN. `careful(leader)` gives Careful::cosine, and
  // decides whatever that leaves in doubt, so the outcome is the same on every CPU.
  template <class Exact>
  void offer(std::int32_t candidate, double fast, double margin, Exact careful) {
    if (fast < cosine - margin) return;
    if (fast > cosine + margin) return void(*this = {fast, candidate, false});
    if (!settled) *this = {careful(leader), leader, true};
    if (const double exact = careful(candidate); exact > cosine + kTie)
      *this = {exact, candidate, true};
  }
};

}  // namespace dissensus
