// A GPU as one more instruction level, whose vectors hold one number.
//
// NVRTC compiles this folder on first use, with multiply-adds unfused unless `fma` asks for it.
#pragma once

#define DISSENSUS_LEVEL cuda
#define DISSENSUS_FLUSHES_SUBNORMALS

#include "kernels/portable/numbers.hpp"

namespace dissensus::cuda {

// What Python passes for an int.
using Index = long long;

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = ~0u;

template <class V>
using Lane = V;

template <class V>
DISSENSUS_INLINE V splat(Lane<V> value) {
  return value;
}

template <class V>
DISSENSUS_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

// Like `min`, it gives `b` when either is NaN.
template <class V>
DISSENSUS_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

DISSENSUS_INLINE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
DISSENSUS_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }
DISSENSUS_INLINE float sqrt(float x) { return ::sqrtf(x); }
DISSENSUS_INLINE double sqrt(double x) { return ::sqrt(x); }
DISSENSUS_INLINE float exp2(float x) { return ::exp2f(x); }
DISSENSUS_INLINE double exp2(double x) { return ::exp2(x); }
DISSENSUS_INLINE float log2(float x) { return ::log2f(x); }
DISSENSUS_INLINE double log2(double x) { return ::log2(x); }

// The hardware's logarithm is one instruction, but CUDA does not promise that it is exact at 1.
DISSENSUS_INLINE float log2_of_share(float q) { return q == 1 ? 0 : __log2f(max(0x1p-126f, q)); }
DISSENSUS_INLINE double log2_of_share(double q) { return ::log2(max(0x1p-1022, q)); }

// The widest load or store that one thread can make.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T items[kSize];
};

// Stretches of a flat array: `count` of one length, unless there are `offsets`.
struct Sessions {
  const Index* offsets;
  Index count, length;

  DISSENSUS_INLINE Index start(Index session) const {
    return offsets ? offsets[session] : session * length;
  }

  DISSENSUS_INLINE Index holding(Index position) const {
    if (!offsets) return position / length;
    Index low = 0;
    for (Index high = count; high - low > 1;) {
      const Index middle = (low + high) / 2;
      (offsets[middle] <= position ? low : high) = middle;
    }
    return low;
  }
};

}  // namespace dissensus::cuda
