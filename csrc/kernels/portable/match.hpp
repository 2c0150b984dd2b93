// The leader rule: a vector joins the most similar leader whose cosine is above the threshold, and
// the earliest of them on a tie.
#pragma once

#include "kernels/portable/numbers.hpp"

namespace dissensus {

inline constexpr int kNoSymbol = -1;

// More than twice the worst error of a fast cosine, at any instruction level.
inline double near_call_margin(size_t dim) { return 4e-5 * (1 + dim / 65536.0); }

// Cosines this close differ only by float64 rounding, and are equal.
inline constexpr double kTie = 1e-14;

// The best leader so far for one vector. Offer it leaders from the earliest on.
struct Match {
  double cosine;  // Starts as the threshold.
  int leader = kNoSymbol;
  bool settled = true;

  // `fast` may be off by half the margin, or NaN. `careful(leader)` gives the careful cosine, and
  // decides whatever that leaves in doubt, so the outcome is the same on every CPU and GPU.
  template <class Exact>
  void offer(int candidate, double fast, double margin, Exact careful) {
    if (fast < cosine - margin) return;
    if (fast > cosine + margin) return void(*this = {fast, candidate, false});
    if (!settled) *this = {careful(leader), leader, true};
    if (const double exact = careful(candidate); exact > cosine + kTie)
      *this = {exact, candidate, true};
  }
};

}  // namespace dissensus
