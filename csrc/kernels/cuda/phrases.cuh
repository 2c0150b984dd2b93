// LZ76 phrase counts: of short windows with masks, and of long ones a phrase at a time.
#pragma once

#include "kernels/cuda/team.cuh"
#include "kernels/portable/parse.hpp"

namespace dissensus::cuda {

// A block makes the masks of this many positions and of a window before them, in shared memory.
inline constexpr int kSpan = 1024;

// Each thread then parses windows that end among those positions. `written` has the sessions of
// the result.
template <class Symbol>
__global__ void __launch_bounds__(kBlock)
    count_windows(const Symbol* symbols, Sessions sessions, Sessions written, Index window,
                  Index step, int* out) {
  // A spare cell after each 32 keeps windows that are a power of two apart in different banks.
  const auto cell = [](unsigned position) { return position + position / 32; };
  __shared__ unsigned masks[kMaxMaskWords][(kSpan + kMaxMaskWindow) / 32 * 33];

  const auto ends_through = [&](Index position) -> Index {
    if (position == 0) return 0;
    const Index s = sessions.holding(position - 1);
    return written.start(s) + (position - sessions.start(s)) / step;
  };
  const Index low = Index{blockIdx.x} * kSpan, origin = low - min(low, window);
  const Index high = min(low + kSpan, sessions.start(sessions.count));
  const Index first = ends_through(low), last = ends_through(high);
  if (first == last) return;

  // Masks ignore where sessions start, since no window reaches back past that.
  for (int i = threadIdx.x; i < high - origin; i += kBlock) {
    const Symbol* here = symbols + origin + i;
    const Symbol symbol = *here;
    for (int w = 0; 32 * w < window; ++w) {
      unsigned bits = 0;
      for (int k = 0; k < min(32, i - 32 * w); ++k) {
        bits |= unsigned{here[-1 - 32 * w - k] == symbol} << (31 - k);
      }
      masks[w][cell(i)] = bits;
    }
  }
  __syncthreads();

  for (Index o = first + threadIdx.x; o < last; o += kBlock) {
    const Index s = written.holding(o);
    const Index end = (o - written.start(s) + 1) * step, length = min(end, window);
    Parse<unsigned> parse;
    walk<unsigned>(unsigned(sessions.start(s) + end - length - origin), length,
                   [&](auto whole, unsigned position, unsigned reach) {
                     const auto mask = [&](size_t w) { return masks[w][cell(position)]; };
                     parse.step<decltype(whole)::value>(mask, reach);
                   });
    out[o] = parse.count();
  }
}

// A long window, which one warp parses. A prefix has the phrases that start inside it, so the one
// parse gives the counts of the prefixes of `first`, `first + step`, ... symbols, from `out` on.
struct Window {
  Index begin, length, first, out;
};

// longest(start) is how many symbols from `start` on can be copied from earlier in the window.
template <class Longest>
DISSENSUS_INLINE void count_phrases(Team warp, Window window, Index step, int* out,
                                    Longest longest) {
  Index prefix = window.first, written = window.out;
  for (int done = 0, phrases = 1; done < window.length; ++phrases) {
    done = min<Index>(done + longest(done) + 1, window.length);
    for (; prefix <= done; prefix += step, ++written) {
      if (warp.first() == 0) out[written] = phrases;
    }
  }
}

// Tries every source for every phrase, which is quadratic.
template <class Symbol>
__global__ void __launch_bounds__(kBlock)
    count_by_scanning(const Symbol* symbols, const Window* windows, Index count, Index step,
                      int* out) {
  const Team warp(kWarp);
  if (warp.index() >= count) return;
  const Window window = windows[warp.index()];
  const Symbol* text = symbols + window.begin;
  count_phrases(warp, window, step, out, [&](int start) {
    const int most = window.length - start;
    int longest = 0;
    for (int source = warp.first(); source < start && longest < most; source += kWarp) {
      int copied = 0;
      while (copied < most && text[source + copied] == text[start + copied]) ++copied;
      longest = max(longest, copied);
    }
    return warp.largest(longest);
  });
}

// Of the suffixes that start earlier, the best source is the nearest on either side in sorted
// order. `tree` is a binary heap of minima whose leaves are the suffix array. A missing source is
// -1.
template <class Position>
__global__ void __launch_bounds__(kBlock)
    find_sources(const Position* tree, Index leaves, Index count, Position* sources) {
  const Index rank = Team(1).index();
  if (rank >= count) return;
  const Position start = tree[leaves + rank];
  for (int right = 0; right < 2; ++right) {
    Index node = leaves + rank;
    while (node > 1 && (node % 2 == right || tree[node ^ 1] > start)) node /= 2;
    Position source = -1;
    if (node > 1) {
      for (node ^= 1; node<leaves; node ^= tree[node]> start) node = 2 * node + !right;
      source = tree[node];
    }
    sources[2 * Index{start} + right] = source;
  }
}

// The windows lie end to end in `letters`.
template <class Position>
__global__ void __launch_bounds__(kBlock)
    count_from_sources(const Position* letters, const Position* sources, const Window* windows,
                       Index count, Index step, int* out) {
  const Team warp(kWarp);
  if (warp.index() >= count) return;
  const Window window = windows[warp.index()];
  count_phrases(warp, window, step, out, [&](int done) {
    // Each half of the warp follows one source, so that they wait for memory together.
    constexpr int half = kWarp / 2;
    const Index start = window.begin + done, source = sources[2 * start + warp.first() / half];
    const int most = source < window.begin ? 0 : window.length - done;
    for (unsigned live = 0b11, copied = 0;; copied += half) {
      const int at = copied + warp.first() % half;
      const unsigned same =
          __ballot_sync(kWholeWarp, at < most && letters[source + at] == letters[start + at]);
      const int left = live & 1 ? __ffs(~(same & 0xffff)) - 1 : 0;
      const int right = live & 2 ? __ffs(~(same >> half)) - 1 : 0;
      live = (left == half) | (right == half) << 1;
      if (!live) return int(copied) + max(left, right);
    }
  });
}

}  // namespace dissensus::cuda
