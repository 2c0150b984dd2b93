// The bit-parallel LZ76 step.
//
// A phrase grows for as long as it can be copied from some earlier offset. Each position has a mask
// of the offsets at which the same symbol stands, so one step is to AND that mask into the set of
// live offsets; when none is left, the phrase ends. That has no branches and ignores the alphabet,
// so each lane can parse its own window.
//
// In word w of a mask, the top bit is offset 32 w + 1 and the lowest is offset 32 w + 32.
#pragma once

#include "kernels/portable/numbers.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// The state of one parse, or of one in each lane if L is a vector of 32-bit words.
template <class L>
struct Parse {
  L live[kMaxMaskWords] = {};
  L ended = ~L{};  // All ones between phrases, when every offset comes alive again.
  L phrases = {};

  // Takes a symbol while the window reaches back `Whole` words and the `reach` bits of one more.
  // mask(w) gives word w of the symbol's mask.
  template <size_t Whole, class Mask>
  DISSENSUS_INLINE void step(Mask mask, L reach) {
    L any = live[Whole] = (live[Whole] | ended) & (mask(Whole) & reach);
    DISSENSUS_UNROLL
    for (size_t w = 0; w != Whole; ++w) any |= live[w] = (live[w] | ended) & mask(w);
    ended = any == 0 ? ~L{} : L{};
    phrases -= ended;
  }

  // An unfinished last phrase counts too.
  DISSENSUS_INLINE L count() const { return phrases + 1 + ended; }
};

template <size_t N>
struct Constant {
  static constexpr size_t value = N;
};

// Calls take(whole, cursor, reach) for each of a window's symbols; `whole` is a Constant. Early in
// a window few offsets are valid, so those steps work on fewer words.
template <class L, size_t Whole = 0, class Position, class Take>
DISSENSUS_INLINE void walk(Position cursor, size_t length, Take take) {
  L reach{};
  for (unsigned left = length < 32 ? length : 32; left > 0; --left, ++cursor) {
    take(Constant<Whole>(), cursor, reach);
    reach = reach >> 1 | 1u << 31;
  }
  if constexpr (Whole + 1 < kMaxMaskWords) {
    if (length > 32) walk<L, Whole + 1>(cursor, length - 32, take);
  }
}

}  // namespace dissensus::DISSENSUS_LEVEL
