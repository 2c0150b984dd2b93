// The threads that share one row.
#pragma once

#include "kernels/cuda/level.cuh"

namespace dissensus::cuda {

inline constexpr int kBlock = 256;

// A power of two of threads: part of a warp, a warp, or else the whole block. They take every
// branch that leads to a `fold` together, but the other teams of their warp need not.
class Team {
 public:
  DISSENSUS_INLINE explicit Team(int width) : width_(width) {}

  DISSENSUS_INLINE int width() const { return width_; }
  DISSENSUS_INLINE int first() const { return threadIdx.x & (width_ - 1); }

  // The team's number in the grid.
  DISSENSUS_INLINE Index index() const {
    return (Index{blockIdx.x} * blockDim.x + threadIdx.x) >> (__ffs(width_) - 1);
  }

  // Combines each of N values across the team. Every thread gets the same bits.
  template <class V, int N, class Fold>
  DISSENSUS_INLINE void fold(V (&values)[N], Fold combine) const {
    const int lanes = min(width_, kWarp);
    const unsigned members = kWholeWarp >> (kWarp - lanes) << (threadIdx.x % kWarp & -lanes);
    DISSENSUS_ROLLED
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      DISSENSUS_UNROLL
      for (int i = 0; i < N; ++i) {
        values[i] = combine(values[i], __shfl_xor_sync(members, values[i], distance));
      }
    }
    if (width_ <= kWarp) return;

    __shared__ V parts[kBlock / kWarp][N];
    __syncthreads();  // The last fold may still be reading them.
    if (threadIdx.x % kWarp == 0) {
      DISSENSUS_UNROLL
      for (int i = 0; i < N; ++i) parts[threadIdx.x / kWarp][i] = values[i];
    }
    __syncthreads();
    DISSENSUS_ROLLED
    for (int warp = 0; warp < width_ / kWarp; ++warp) {
      DISSENSUS_UNROLL
      for (int i = 0; i < N; ++i)
        values[i] = warp ? combine(values[i], parts[warp][i]) : parts[0][i];
    }
  }

  template <class V, class Fold>
  DISSENSUS_INLINE V fold(V value, Fold combine) const {
    V values[] = {value};
    fold(values, combine);
    return values[0];
  }

  template <class V, int N>
  DISSENSUS_INLINE void add_up(V (&values)[N]) const {
    fold(values, [](V a, V b) { return a + b; });
  }

  // Not for NaN, on which the threads would disagree.
  template <class V>
  DISSENSUS_INLINE V largest(V value) const {
    return fold(value, [](V a, V b) { return max(a, b); });
  }

 private:
  int width_;
};

}  // namespace dissensus::cuda
