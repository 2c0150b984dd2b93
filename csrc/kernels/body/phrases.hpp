// LZ76 over windows, bit-parallel.
//
// A phrase grows for as long as it can be copied from some earlier offset. Each position has a mask
// of the offsets at which the same symbol stands, so one step is to AND that mask into the set of
// live offsets; when none is left, the phrase ends. That has no branches and ignores the alphabet,
// so each lane can parse its own window.
//
// In word w of a mask, the top bit is offset 64 w + 1 and the lowest is offset 64 w + 64.
#pragma once

#include "kernels/body/simd.hpp"
#include "kernels/kernels.hpp"

namespace dissensus::DISSENSUS_LEVEL {

using std::uint64_t;

// Symbols are equal when all their bytes are. Less the smallest, most alphabets fit in one byte.
template <class Symbol>
void match_masks_of(const Symbol* symbols, size_t count, size_t words, uint64_t* masks) {
  using Unsigned = std::make_unsigned_t<Symbol>;
  Symbol low = symbols[0], high = symbols[0];
  for (size_t i = 0; i < count; ++i) low = min(low, symbols[i]), high = max(high, symbols[i]);
  const uint64_t range = Unsigned(Unsigned(high) - Unsigned(low));

  // What lies before the first symbol is never a valid offset, so its value is of no account.
  std::uint8_t padded[64 * kMaxMaskWords + kMaskRow];
  std::uint8_t* bytes = padded + 64 * kMaxMaskWords;
  __builtin_memset(padded, 0, 64 * kMaxMaskWords);
  for (size_t shift = 0; shift == 0 || (shift < 64 && range >> shift); shift += 8) {
    for (size_t i = 0; i < count; ++i) {
      bytes[i] = Unsigned(Unsigned(symbols[i]) - Unsigned(low)) >> shift;
    }
    for (size_t w = 0; w < words; ++w) {
      uint64_t* row = masks + w * kMaskRow;
      const std::uint8_t* earlier = bytes - 64 * (w + 1);
      if (shift == 0) {
        for (size_t i = 0; i < count; ++i) row[i] = equal_bits(earlier + i, bytes[i]);
      } else {
        for (size_t i = 0; i < count; ++i) row[i] &= equal_bits(earlier + i, bytes[i]);
      }
    }
  }
}

inline void match_masks(const void* symbols, size_t width, size_t count, size_t words,
                        uint64_t* masks) {
  const auto as = [=]<class Symbol>(Symbol) {
    match_masks_of(static_cast<const Symbol*>(symbols), count, words, masks);
  };
  if (width == 1) as(std::int8_t{});
  if (width == 2) as(std::int16_t{});
  if (width == 4) as(std::int32_t{});
  if (width == 8) as(std::int64_t{});
}

// The state of one parse, or of one in each lane if L is a vector.
template <class L, size_t MaskWords>
struct Parse {
  L live[MaskWords] = {};
  L ended = ~L{};  // All ones between phrases, when every offset comes alive again.
  L phrases = {};

  // `matches(w)` gives word w of the next symbol's mask, less the offsets that leave the window.
  template <class Matches>
  DISSENSUS_INLINE void step(Matches matches) {
    L any{};
    DISSENSUS_UNROLL
    for (size_t w = 0; w < MaskWords; ++w) any |= live[w] = (live[w] | ended) & matches(w);
    ended = any == 0 ? ~L{} : L{};
    phrases -= ended;
  }

  // An unfinished last phrase counts too.
  DISSENSUS_INLINE L count() const { return phrases + 1 + ended; }
};

// The offsets that stay inside the window, as a parse moves through it.
template <class L, size_t MaskWords>
struct Reach {
  L words[MaskWords] = {};

  DISSENSUS_INLINE void grow() {
    DISSENSUS_UNROLL
    for (size_t w = MaskWords - 1; w > 0; --w) words[w] = words[w] >> 1 | words[w - 1] << 63;
    words[0] = words[0] >> 1 | uint64_t{1} << 63;
  }
};

// Parses `Copies` vectors of windows side by side: one parse alone would wait on its last step.
// `read_lanes(masks, copy)` gives the mask word that each lane of that copy needs.
template <size_t MaskWords, size_t Copies, class ReadLanes>
DISSENSUS_INLINE void count_lanes(const uint64_t* masks, size_t window, ReadLanes read_lanes,
                                  size_t count, std::int32_t* out) {
  using L = Vec<uint64_t>;
  Parse<L, MaskWords> parses[Copies];
  Reach<L, MaskWords> reach;
  for (size_t i = 0; i < window; ++i, reach.grow()) {
    DISSENSUS_UNROLL
    for (size_t copy = 0; copy < Copies; ++copy) {
      parses[copy].step([&](size_t w) DISSENSUS_INLINE_LAMBDA {
        return read_lanes(masks + w * kMaskRow + i, copy) & reach.words[w];
      });
    }
  }
  uint64_t counts[Copies * kLanes<uint64_t>];
  DISSENSUS_UNROLL
  for (size_t copy = 0; copy < Copies; ++copy) {
    write(counts + copy * kLanes<uint64_t>, parses[copy].count());
  }
  for (size_t i = 0; i < count; ++i) out[i] = counts[i];
}

template <size_t MaskWords>
void count_windows_of(const uint64_t* masks, size_t window, size_t step, size_t count,
                      std::int32_t* out) {
  using L = Vec<uint64_t>;
  constexpr size_t lanes = kLanes<uint64_t>, copies = MaskWords == 1 ? 4 : 1;
  size_t done = 0;
  for (; step == 1 && done + copies * lanes <= count; done += copies * lanes) {
    const auto neighbours = [](const uint64_t* at, size_t copy)
                                DISSENSUS_INLINE_LAMBDA { return read<L>(at + copy * lanes); };
    count_lanes<MaskWords, copies>(masks + done, window, neighbours, copies * lanes, out + done);
  }
  for (; done < count; done += lanes) {
    const size_t size = min(lanes, count - done);
    size_t starts[lanes];
    for (size_t i = 0; i < lanes; ++i) starts[i] = min(i, size - 1) * step;
    const auto scattered = [&](const uint64_t* at, size_t) DISSENSUS_INLINE_LAMBDA {
      return [&]<size_t... I>(std::index_sequence<I...>) DISSENSUS_INLINE_LAMBDA {
        return L{at[starts[I]]...};
      }(std::make_index_sequence<lanes>());
    };
    count_lanes<MaskWords, 1>(masks + done * step, window, scattered, size, out + done);
  }
}

template <size_t MaskWords>
void count_prefixes_of(const uint64_t* masks, size_t first, size_t step, size_t count,
                       std::int32_t* out) {
  Parse<uint64_t, MaskWords> parse;
  Reach<uint64_t, MaskWords> reach;
  for (size_t done = 0, i = 0; done < count; ++done) {
    for (; i < first + done * step; ++i, reach.grow()) {
      parse.step([&](size_t w) { return masks[w * kMaskRow + i] & reach.words[w]; });
    }
    out[done] = parse.count();
  }
}

inline void count_windows(const uint64_t* masks, size_t words, size_t window, size_t step,
                          size_t count, std::int32_t* out) {
  constexpr decltype(&count_windows_of<1>) by_words[kMaxMaskWords] = {
      count_windows_of<1>, count_windows_of<2>, count_windows_of<3>, count_windows_of<4>};
  by_words[words - 1](masks, window, step, count, out);
}

inline void count_prefixes(const uint64_t* masks, size_t words, size_t first, size_t step,
                           size_t count, std::int32_t* out) {
  constexpr decltype(&count_prefixes_of<1>) by_words[kMaxMaskWords] = {
      count_prefixes_of<1>, count_prefixes_of<2>, count_prefixes_of<3>, count_prefixes_of<4>};
  by_words[words - 1](masks, first, step, count, out);
}

}  // namespace dissensus::DISSENSUS_LEVEL
