// Idea symbols. A block takes one session, 32 rows at a time: all its warps multiply those rows by
// the leaders, and each lane of the first warp applies the leader rule to one of them.
#pragma once

#include "kernels/cuda/level.cuh"
#include "kernels/portable/careful.hpp"
#include "kernels/portable/formulas.hpp"
#include "kernels/portable/match.hpp"

namespace dissensus::cuda {

inline constexpr int kSessionBlock = 128;

template <class R>
struct Leader {
  R inverse_length;
  int row;
};

// The spare column spreads a row over the banks of shared memory.
template <class R>
using Products = R[kWarp][kWarp + 1];

// Sets out[j][i] to the product of rows a(i) and b(j), for up to 32 rows a side.
template <class R, class A, class B>
DISSENSUS_INLINE void multiply(A a, int a_count, B b, int b_count, Index dim, Pack<R>* stage,
                               Products<R>& out) {
  constexpr int pack = Pack<R>::kSize, packs = kWarp / pack, pitch = packs + 1;
  constexpr int share = kWarp / (kSessionBlock / kWarp);  // A warp stages this many rows a side.
  Pack<R>*left = stage, *right = stage + kWarp * pitch;
  const int lane = threadIdx.x % kWarp, top = threadIdx.x / kWarp * share;

  R sums[share] = {};
  for (Index start = 0; start < dim; start += kWarp) {
    const auto component = [&](auto row, int i, int count) {
      return i < count && start + lane < dim ? to_real(row(i)[start + lane]) : 0;
    };
    DISSENSUS_UNROLL
    for (int i = top; i < top + share; ++i) {
      left[i * pitch + lane / pack].items[lane % pack] = component(a, i, a_count);
      right[i * pitch + lane / pack].items[lane % pack] = component(b, i, b_count);
    }
    __syncthreads();
    if (top < b_count) {
      R parts[share] = {};
      DISSENSUS_ROLLED
      for (int p = 0; p < packs; ++p) {
        const Pack<R> x = left[lane * pitch + p];
        DISSENSUS_UNROLL
        for (int j = 0; j < share; ++j) {
          const Pack<R> y = right[(top + j) * pitch + p];
          DISSENSUS_UNROLL
          for (int k = 0; k < pack; ++k) parts[j] = fma(x.items[k], y.items[k], parts[j]);
        }
      }
      DISSENSUS_UNROLL
      for (int j = 0; j < share; ++j) sums[j] += parts[j];
    }
    __syncthreads();
  }
  DISSENSUS_UNROLL
  for (int j = 0; j < share; ++j) out[top + j][lane] = sums[j];
  __syncthreads();
}

// One thread's sums, in the CPU's order, so that a near call comes out as it does there.
template <class T>
__noinline__ double exact_cosine(const T* a, const T* b, Index dim) {
  return careful::cosine(careful::Alone{}, a, b, dim);
}

// Sessions of one length are `session_stride` apart. `scratch` has room for a leader for each row.
template <class T>
__global__ void __launch_bounds__(kSessionBlock)
    symbolize(const T* vectors, Sessions sessions, Index session_stride, Index row_stride,
              Index dim, double threshold, Leader<Real<T>>* scratch, int* out) {
  using R = Real<T>;
  __shared__ Pack<R> stage[2 * kWarp * (kWarp / Pack<R>::kSize + 1)];
  __shared__ Products<R> within, across;
  __shared__ int published;

  const Index begin = sessions.start(blockIdx.x), length = sessions.start(blockIdx.x + 1) - begin;
  const Rows<T> rows{
      vectors + (sessions.offsets ? begin * row_stride : blockIdx.x * session_stride), row_stride};
  Leader<R>* leaders = scratch + begin;
  // `multiply` adds up dim / 32 parts in a row, which a CPU does not.
  const double margin = near_call_margin(dim) + 1e-8 * dim;
  const int lane = threadIdx.x;

  int count = 0;
  for (Index first = 0; first < length; first += kWarp) {
    const int size = min<Index>(kWarp, length - first);
    const auto query = [=](int i) { return rows[first + i]; };
    multiply(query, size, query, size, dim, stage, within);

    R inverse = kNan;
    if (lane < size && in_range(within[lane][lane])) inverse = 1 / sqrt(within[lane][lane]);
    const bool valid =
        lane < size && (inverse > 0 || exact_cosine(query(lane), query(lane), dim) > 0);
    Match match{threshold};
    const auto offer = [&](int leader, R product) {
      match.offer(leader, product * (inverse * leaders[leader].inverse_length), margin,
                  [&](int i) { return exact_cosine(query(lane), rows[leaders[i].row], dim); });
    };

    for (int known = 0; known < count; known += kWarp) {
      const int some = min(kWarp, count - known);
      const auto leader = [=](int j) { return rows[leaders[known + j].row]; };
      multiply(query, size, leader, some, dim, stage, across);
      DISSENSUS_ROLLED
      for (int j = 0; valid && j < some; ++j) offer(known + j, across[j][lane]);
    }

    // The first row that has no leader leads, and is offered to the rows after it.
    if (lane < kWarp) {
      while (const unsigned free = __ballot_sync(kWholeWarp, valid && match.leader == kNoSymbol)) {
        const int next = __ffs(free) - 1;
        if (lane == next) leaders[match.leader = count] = {inverse, int(first + lane)};
        __syncwarp();
        if (valid && lane > next) offer(count, within[next][lane]);
        ++count;
      }
      if (lane < size) out[begin + first + lane] = match.leader;
      if (lane == 0) published = count;
    }
    __syncthreads();
    count = published;
  }
}

}  // namespace dissensus::cuda
