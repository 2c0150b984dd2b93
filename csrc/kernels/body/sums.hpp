// Sums along rows of any length. The order of additions depends on the length alone, never on a
// row's address or neighbours, so splitting a batch among threads changes no result.
#pragma once

#include "kernels/body/simd.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// Folds the lanes of one vector; every lane of the result holds the outcome.
template <class V, class Fold, size_t Distance = kLanes<Lane<V>> / 2>
DISSENSUS_INLINE V fold_lanes(V x, Fold fold) {
  x = fold(x, swap_lanes<Distance>(x, std::make_index_sequence<kLanes<Lane<V>>>()));
  if constexpr (Distance > 1) x = fold_lanes<V, Fold, Distance / 2>(x, fold);
  return x;
}

template <class V>
DISSENSUS_INLINE Lane<V> total(V x) {
  return fold_lanes(x, [](V a, V b) { return a + b; })[0];
}

template <class V>
DISSENSUS_INLINE Lane<V> largest(V x) {
  return fold_lanes(x, [](V a, V b) { return max(a, b); })[0];
}

// Lane i of the result is the total of vector i, for as many vectors as there are lanes. This
// costs a fraction of totalling each, and leaves roots and logarithms to be taken across rows.
template <class V, size_t Distance = 1>
DISSENSUS_INLINE V totals(const V* vectors) {
  constexpr size_t lanes = kLanes<Lane<V>>;
  if constexpr (Distance == lanes) {
    return *vectors;
  } else {
    constexpr auto order = std::make_index_sequence<lanes>();
    const V a = totals<V, Distance * 2>(vectors), b = totals<V, Distance * 2>(vectors + Distance);
    return mix_lanes<Distance>(a, b, order) +
           swap_lanes<Distance>(mix_lanes<Distance>(b, a, order), order);
  }
}

// Reads any row at one position.
struct At {
  size_t position;

  template <class T>
  DISSENSUS_INLINE Vec<Real<T>> operator()(const T* row, Real<T> = 0) const {
    return load(row + position);
  }
};

// Reads any row that is shorter than a vector, with `fill` in the other lanes.
struct Short {
  size_t dim;

  template <class T>
  DISSENSUS_INLINE Vec<Real<T>> operator()(const T* row, Real<T> fill = 0) const {
    using V = Vec<Real<T>>;
    const Real<T> size = static_cast<int>(dim);
    return lane_numbers<V>() < size ? load_first(row, dim) : splat<V>(fill);
  }
};

// The same for what is left of a longer row after its whole vectors.
struct Remainder {
  size_t dim;

  template <class T>
  DISSENSUS_INLINE Vec<Real<T>> operator()(const T* row, Real<T> fill = 0) const {
    using V = Vec<Real<T>>;
    constexpr size_t lanes = kLanes<Real<T>>;
    const Real<T> seen = static_cast<int>(lanes - dim % lanes);
    // Left alone, the compiler would make this a masked load, which is slow beyond the cache.
    const V last = in_register(load(row + dim - lanes));
    return lane_numbers<V>() >= seen ? last : splat<V>(fill);
  }
};

template <class R, size_t N>
struct Sums {
  Vec<R> lanes[N];

  DISSENSUS_INLINE Vec<R>& operator[](size_t i) { return lanes[i]; }
  DISSENSUS_INLINE void operator+=(const Sums& other) {
    DISSENSUS_UNROLL
    for (size_t i = 0; i < N; ++i) lanes[i] += other.lanes[i];
  }
};

// An addition takes four cycles and two start each cycle, so few sums need several copies.
template <size_t N>
inline constexpr size_t kCopies = N == 1  ? 4
                                  : N < 6 ? 2
                                          : 1;
template <class R, size_t N>
inline constexpr size_t kStride = kCopies<N> * kLanes<R>;
// Rounding error grows with the length of a running sum, so long rows are summed in stretches.
template <class R>
inline constexpr size_t kStretch = 256 * kLanes<R>;

// Calls add(sums, reader) for each vector in some whole strides, and gives the N sums.
template <class R, size_t N, class Add>
DISSENSUS_INLINE Sums<R, N> sum_strides(size_t begin, size_t end, Add add) {
  Sums<R, N> sums[kCopies<N>] = {};
  for (size_t i = begin; i < end; i += kStride<R, N>) {
    DISSENSUS_UNROLL
    for (size_t copy = 0; copy < kCopies<N>; ++copy) add(sums[copy], At{i + copy * kLanes<R>});
  }
  DISSENSUS_UNROLL
  for (size_t copy = 1; copy < kCopies<N>; ++copy) sums[0] += sums[copy];
  return sums[0];
}

// The same for any number of components.
template <class R, size_t N, class Add>
DISSENSUS_INLINE Sums<R, N> sum_along(size_t dim, Add add) {
  constexpr size_t lanes = kLanes<R>, stretch = kStretch<R>;
  if (dim < lanes) {
    Sums<R, N> sums{};
    add(sums, Short{dim});
    return sums;
  }
  const size_t whole = dim / kStride<R, N> * kStride<R, N>;
  Sums<R, N> sums = sum_strides<R, N>(0, min(whole, stretch), add);
  if (__builtin_expect(whole > stretch, false)) {
    for (size_t i = stretch; i < whole; i += stretch)
      sums += sum_strides<R, N>(i, min(whole, i + stretch), add);
  }
  if (whole < dim) {
    for (size_t i = whole; i + lanes <= dim; i += lanes) add(sums, At{i});
    if (dim % lanes) add(sums, Remainder{dim});
  }
  return sums;
}

// Sets out[i] = make(reader) along a row. `out` may overlap no row that `make` reads.
template <class T, class Make>
DISSENSUS_INLINE void map_along(size_t dim, T* out, Make make) {
  constexpr size_t lanes = kLanes<Real<T>>;
  if (dim < lanes) {
    const auto values = make(Short{dim});
    for (size_t i = 0; i < dim; ++i) out[i] = from_real<T>(values[i]);
    return;
  }
  for (size_t i = 0; i + lanes < dim; i += lanes) store(out + i, make(At{i}));
  store(out + dim - lanes, make(At{dim - lanes}));
}

// Calls each(first, size) for groups of as many rows as there are lanes, and stores what it gives.
template <class R, class Each>
DISSENSUS_INLINE void for_groups(size_t count, R* out, Each each) {
  for (size_t first = 0; first < count; first += kLanes<R>) {
    const size_t size = min(kLanes<R>, count - first);
    const Vec<R> results = each(first, size);
    if (size == kLanes<R>) {
      store(out + first, results);
    } else {
      for (size_t i = 0; i < size; ++i) out[first + i] = results[i];
    }
  }
}

template <class R, size_t N>
DISSENSUS_INLINE void set_row(Vec<R> (&parts)[N][kLanes<R>], size_t row, Sums<R, N> sums) {
  DISSENSUS_UNROLL
  for (size_t i = 0; i < N; ++i) parts[i][row] = sums[i];
}

// The N totals of the first `size` rows, a row to a lane. Spare lanes hold a harmless constant.
template <class R, size_t N>
DISSENSUS_INLINE Sums<R, N> totals_of(Vec<R> (&parts)[N][kLanes<R>], size_t size) {
  for (size_t row = size; row < kLanes<R>; ++row) {
    for (size_t i = 0; i < N; ++i) parts[i][row] = splat<Vec<R>>(1);
  }
  Sums<R, N> result;
  DISSENSUS_UNROLL
  for (size_t i = 0; i < N; ++i) result[i] = totals(parts[i]);
  return result;
}

template <class R, size_t N, class SumRow>
DISSENSUS_INLINE Sums<R, N> group_totals(size_t size, SumRow sum_row) {
  Vec<R> parts[N][kLanes<R>];
  for (size_t row = 0; row < size; ++row) set_row(parts, row, sum_row(row));
  return totals_of<R>(parts, size);
}

// `group_totals` of `sum_along` rows, bit for bit, where adder(row) gives the latter's `add`. The
// usual lengths have their own loops, which saves choosing anew for each row.
template <class R, size_t N, class Adder>
DISSENSUS_INLINE Sums<R, N> sum_group(size_t size, size_t dim, Adder adder) {
  Vec<R> parts[N][kLanes<R>];
  if (dim < kLanes<R> && size == kLanes<R>) {
    // These rows take one step each, which is less than a loop costs.
    DISSENSUS_UNROLL
    for (size_t row = 0; row < kLanes<R>; ++row) {
      Sums<R, N> sums{};
      adder(row)(sums, Short{dim});
      set_row(parts, row, sums);
    }
    return totals_of<R>(parts, size);
  }
  if (dim % kStride<R, N> == 0 && dim <= kStretch<R>) {
    for (size_t row = 0; row < size; ++row) {
      set_row(parts, row, sum_strides<R, N>(0, dim, adder(row)));
    }
  } else {
    for (size_t row = 0; row < size; ++row) set_row(parts, row, sum_along<R, N>(dim, adder(row)));
  }
  return totals_of<R>(parts, size);
}

// Asks for the memory `bytes` past where `at` would read `row`.
template <class T>
DISSENSUS_INLINE void prefetch(const T* row, At at, size_t bytes = 0) {
  const auto address = reinterpret_cast<std::uintptr_t>(row + at.position) + bytes;
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}
template <class T>
DISSENSUS_INLINE void prefetch(const T* row, Short, size_t bytes = 0) {
  prefetch(row, At{0}, bytes);
}
template <class T>
DISSENSUS_INLINE void prefetch(const T* row, Remainder rest, size_t bytes = 0) {
  prefetch(row, At{rest.dim}, bytes);
}

// A kernel that does much arithmetic for each byte has too few loads in flight to keep memory busy,
// unless it asks this far ahead.
inline constexpr size_t kAhead = 1024;
// One that only waits for memory is slowed by asking so early.
inline constexpr size_t kJustAhead = 256;

}  // namespace dissensus::DISSENSUS_LEVEL
