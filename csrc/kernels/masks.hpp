// Match masks: for each position in a block of symbols, the offsets at which the same symbol
// stands.
#pragma once

#include <cstdint>

#include "kernels/portable/numbers.hpp"

namespace dissensus {

inline constexpr size_t kMaxMaskStep = 2 * kMaxMaskWindow;
inline constexpr size_t kMaxMaskCount = 2048 + kMaxMaskWindow;

// Positions are stored as a matrix of `step` rows, column by column. Windows that start `step`
// apart then find their masks side by side, and one load serves a whole vector of them.
struct Masks {
  static constexpr size_t kOverread = 32;  // Spare lanes read this far past the last window.

  size_t step, columns;
  std::uint32_t words[kMaxMaskWords][kMaxMaskCount + kMaxMaskStep + kOverread];
};

}  // namespace dissensus
