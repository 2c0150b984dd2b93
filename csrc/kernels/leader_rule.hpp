// The leader rule, and what a CPU needs to offer it fast cosines.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/careful.hpp"
#include "kernels/kernels.hpp"
#include "kernels/portable/match.hpp"

namespace dissensus {

// One over a row's length, or NaN if fast cosines with the row cannot be trusted.
template <class T>
Real<T> inverse_length(const FloatKernels<T>& level, const T* row, size_t dim) {
  using R = Real<T>;
  const R square = level.dot(row, row, dim);
  const bool safe = square > kMinSquare<R> && square < kMaxSquare<R>;
  return safe ? 1 / std::sqrt(square) : std::numeric_limits<R>::quiet_NaN();
}

}  // namespace dissensus
