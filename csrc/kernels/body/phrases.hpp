// LZ76 over windows, with a window in each lane.
#pragma once

#include "kernels/body/simd.hpp"
#include "kernels/masks.hpp"
#include "kernels/portable/parse.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// Calls store(cell, bits) with the matches of each byte among the 64 that end `gap` before it.
template <class Store>
DISSENSUS_INLINE void match_bytes(const std::uint8_t* bytes, size_t count, size_t gap, size_t step,
                                  size_t columns, Store store) {
  for (size_t row = 0; row < step; ++row) {
    for (size_t i = row, cell = row * columns; i < count; i += step, ++cell) {
      store(cell, equal_bits(bytes + i - gap - 64, bytes[i]));
    }
  }
}

// Symbols are equal when all their bytes are, and in most alphabets only the lowest byte varies.
template <class Symbol>
void match_masks_of(const Symbol* symbols, size_t count, size_t window, Masks& out) {
  // What lies before the first symbol is never a valid offset, so its value is of no account.
  std::uint8_t padded[kMaxMaskWindow + kMaxMaskCount];
  std::uint8_t* bytes = padded + kMaxMaskWindow;
  __builtin_memset(padded, 0, kMaxMaskWindow);

  Symbol varying = 0;
  for (size_t i = 0; i < count; ++i) varying |= symbols[i] ^ symbols[0], bytes[i] = symbols[i];

  for (size_t shift = 0; shift < 8 * sizeof(Symbol); shift += 8) {
    if (shift && (varying >> shift & 255) == 0) continue;
    for (size_t i = 0; shift && i < count; ++i) bytes[i] = symbols[i] >> shift;
    for (size_t gap = 0; gap < window; gap += 64) {
      std::uint32_t *near = out.words[gap / 32], *far = out.words[gap / 32 + 1];
      const auto set = [=](size_t i, std::uint64_t bits) { near[i] = bits >> 32, far[i] = bits; };
      const auto keep = [=](size_t i, std::uint64_t bits) {
        near[i] &= bits >> 32, far[i] &= bits;
      };
      if (shift == 0) {
        match_bytes(bytes, count, gap, out.step, out.columns, set);
      } else {
        match_bytes(bytes, count, gap, out.step, out.columns, keep);
      }
    }
  }
}

inline void match_masks(const void* symbols, size_t width, size_t count, size_t window, size_t step,
                        Masks& out) {
  out.step = step;
  out.columns = (count + step - 1) / step;
  const auto as = [&]<class Symbol>(Symbol) {
    match_masks_of(static_cast<const Symbol*>(symbols), count, window, out);
  };
  if (width == 1) as(std::uint8_t{});
  if (width == 2) as(std::uint16_t{});
  if (width == 4) as(std::uint32_t{});
  if (width == 8) as(std::uint64_t{});
}

// Reads the words of the mask in a cell, and in as many more as L has lanes.
template <class L>
DISSENSUS_INLINE auto mask_at(const Masks& masks, size_t cell) {
  return [&masks, cell](size_t w)
             DISSENSUS_INLINE_LAMBDA { return read<L>(masks.words[w] + cell); };
}

// Walks the cells of consecutive positions.
struct Cursor {
  size_t step, columns, row, cell;

  DISSENSUS_INLINE Cursor(const Masks& masks, std::uint32_t position)
      : step(masks.step),
        columns(masks.columns),
        row(position % std::uint32_t(step)),
        cell(row * columns + position / std::uint32_t(step)) {}

  DISSENSUS_INLINE void operator++() {
    const bool wraps = ++row == step;
    cell += wraps ? 1 - (step - 1) * columns : columns;
    row = wraps ? 0 : row;
  }
};

inline void count_windows(const Masks& masks, size_t start, size_t window, size_t count,
                          std::int32_t* out) {
  constexpr size_t lanes = kLanes<std::uint32_t>;
  static_assert(2 * lanes <= Masks::kOverread);
  Cursor cursor(masks, start);
  for (size_t done = 0; done < count; done += 2 * lanes, cursor.cell += 2 * lanes) {
    Parse<Words> left, right;  // One alone would wait on its own last step.
    walk<Words>(cursor, window, [&](auto whole, Cursor at, Words reach) DISSENSUS_INLINE_LAMBDA {
      left.step<whole.value>(mask_at<Words>(masks, at.cell), reach);
      right.step<whole.value>(mask_at<Words>(masks, at.cell + lanes), reach);
    });
    const Words counts[] = {left.count(), right.count()};
    if (done + 2 * lanes <= count) {
      __builtin_memcpy(out + done, counts, sizeof counts);
    } else {
      __builtin_memcpy(out + done, counts, (count - done) * sizeof *out);
    }
  }
}

inline void count_prefixes(const Masks& masks, size_t start, size_t first, size_t count,
                           std::int32_t* out) {
  Parse<std::uint32_t> parse;
  size_t wait = first;
  walk<std::uint32_t>(Cursor(masks, start), first + (count - 1) * masks.step,
                      [&](auto whole, Cursor at, std::uint32_t reach) DISSENSUS_INLINE_LAMBDA {
                        parse.step<whole.value>(mask_at<std::uint32_t>(masks, at.cell), reach);
                        if (--wait == 0) *out++ = parse.count(), wait = masks.step;
                      });
}

}  // namespace dissensus::DISSENSUS_LEVEL
