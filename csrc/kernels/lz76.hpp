// LZ76 phrase counts, as Kaspar and Schuster define them, for windows of any length.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/portable/numbers.hpp"

namespace dissensus {

// Integers of 1, 2, 4 or 8 bytes each. Only their equality matters.
struct Symbols {
  const void* data;
  size_t width;

  Symbols from(size_t position) const {
    return {static_cast<const char*>(data) + position * width, width};
  }
};

// Refuses a window that is too long to sort.
void check_window(size_t window);

std::int32_t lz76(Symbols symbols, size_t count);

// Session s is symbols[offsets[s]:offsets[s + 1]]. Writes, session after session, the count of the
// last `window` symbols before each end `step`, `2 * step`, ...
void rolling_lz76(Symbols symbols, std::span<const size_t> offsets, size_t window, size_t step,
                  size_t threads, std::int32_t* out);

}  // namespace dissensus
