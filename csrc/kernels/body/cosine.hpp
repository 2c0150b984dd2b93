// Dot products and cosines: by rows, and of every pair in a block.
#pragma once

#include "kernels/body/elementary.hpp"
#include "kernels/body/sums.hpp"
#include "kernels/careful.hpp"
#include "kernels/kernels.hpp"
#include "kernels/portable/formulas.hpp"

namespace dissensus::DISSENSUS_LEVEL {

template <class T>
DISSENSUS_INLINE Sums<Real<T>, 1> sum_products(const T* a, const T* b, size_t dim) {
  return sum_along<Real<T>, 1>(
      dim, [=](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA { sums[0] += at(a) * at(b); });
}

// Reads one of K rows that come from memory. A prefetch for each load pays if the load takes a
// whole cache line or is converted, or if it is masked, which the CPU's own prefetcher does not
// follow.
template <size_t K, class T, class Reader>
DISSENSUS_INLINE Vec<Real<T>> read_ahead(const T* row, Reader at) {
  if constexpr (sizeof(T) == 2 || std::is_same_v<Reader, Short>) {
    prefetch(row, at, kAhead);
  } else if constexpr (kVectorBytes == 64 || K == 2) {
    prefetch(row, at, kJustAhead);
  }
  return in_register(at(row));
}

// Every dot product among K arrays, for a group of rows, in one pass over memory.
template <size_t K, class T>
DISSENSUS_INLINE auto all_products(const Rows<T>* arrays, size_t first, size_t size, size_t dim) {
  using R = Real<T>;
  constexpr size_t products = pair_index(K, 0);
  return sum_group<R, products>(size, dim, [=](size_t row) DISSENSUS_INLINE_LAMBDA {
    const T* rows[K];
    for (size_t i = 0; i < K; ++i) rows[i] = arrays[i][first + row];
    return [=](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA {
      Vec<R> x[K];
      DISSENSUS_UNROLL
      for (size_t i = 0; i < K; ++i) {
        x[i] = read_ahead<K>(rows[i], at);
        DISSENSUS_UNROLL
        for (size_t j = 0; j <= i; ++j) sums[pair_index(i, j)] += x[i] * x[j];
      }
    };
  });
}

// The dot product of each of K arrays with each of K others, for a group of rows.
template <size_t K, class T>
DISSENSUS_INLINE auto cross_products(const Rows<T>* a, const Rows<T>* b, size_t first, size_t size,
                                     size_t dim) {
  using R = Real<T>;
  return group_totals<R, K * K>(size, [=](size_t row) DISSENSUS_INLINE_LAMBDA {
    const T *left[K], *right[K];
    for (size_t i = 0; i < K; ++i) left[i] = a[i][first + row], right[i] = b[i][first + row];
    return sum_along<R, K * K>(dim, [=](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA {
      Vec<R> x[K];
      DISSENSUS_UNROLL
      for (size_t i = 0; i < K; ++i) x[i] = in_register(at(left[i]));
      DISSENSUS_UNROLL
      for (size_t j = 0; j < K; ++j) {
        const Vec<R> y = in_register(at(right[j]));
        DISSENSUS_UNROLL
        for (size_t i = 0; i < K; ++i) sums[i * K + j] += x[i] * y;
      }
    });
  });
}

// `all_products` of two arrays, bit for bit, but a `b` that repeats one row is squared only once.
template <class T>
class PairProducts {
  using R = Real<T>;

 public:
  DISSENSUS_INLINE PairProducts(Rows<T> a, Rows<T> b, size_t count, size_t dim)
      : arrays_{a, b}, dim_(dim), repeats_(b.stride == 0 && count > kLanes<R>) {
    if (repeats_) b_square_ = splat<Vec<R>>(with_repeated(b, 1)[0][0]);
  }

  DISSENSUS_INLINE Sums<R, 3> operator()(size_t first, size_t size) const {
    if (!repeats_) return all_products<2>(arrays_, first, size, dim_);
    auto sums = with_repeated(arrays_[0].from(first), size);
    return {sums[0], sums[1], b_square_};
  }

 private:
  DISSENSUS_INLINE Sums<R, 2> with_repeated(Rows<T> rows, size_t size) const {
    return sum_group<R, 2>(size, dim_, [&](size_t i) DISSENSUS_INLINE_LAMBDA {
      const T *row = rows[i], *other = arrays_[1].data;
      return [=](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA {
        const Vec<R> x = read_ahead<1>(row, at);
        sums[0] += x * x;
        sums[1] += x * at(other);
      };
    });
  }

  Rows<T> arrays_[2];
  size_t dim_;
  bool repeats_;
  Vec<R> b_square_{};
};

// Cosines from their sums, with careful(lane) for the lanes whose sums cannot be trusted.
template <class V, class Fallback>
DISSENSUS_INLINE V cosines_from(V ab, V aa, V bb, size_t size, Fallback careful) {
  V cosines = cosine_from(ab, aa, bb);
  const auto unsafe = ~(in_range(aa) & in_range(bb));
  if (__builtin_expect(lane_bits(unsafe) != 0, false)) {
    for (size_t i = 0; i < size; ++i) {
      if (unsafe[i]) cosines[i] = careful(i);
    }
  }
  return cosines;
}

template <class T>
Real<T> dot(const T* a, const T* b, size_t dim) {
  return total(sum_products(a, b, dim)[0]);
}

template <class T>
void cosine(Rows<T> a, Rows<T> b, size_t count, size_t dim, Real<T>* out) {
  const PairProducts<T> products(a.stride ? a : b, a.stride ? b : a, count, dim);
  for_groups(count, out, [&](size_t first, size_t size) DISSENSUS_INLINE_LAMBDA {
    auto sums = products(first, size);
    return cosines_from(sums[1], sums[0], sums[2], size, [=](size_t i) {
      return Careful<T>::cosine(a[first + i], b[first + i], dim);
    });
  });
}

template <class T>
Vec<Real<T>> group_products(Rows<T> a, Rows<T> b, size_t size, size_t dim) {
  return group_totals<Real<T>, 1>(
      size, [=](size_t i) DISSENSUS_INLINE_LAMBDA { return sum_products(a[i], b[i], dim); })[0];
}

template <class T>
void normalize(Rows<T> rows, size_t count, size_t dim, Real<T>* out) {
  for (size_t first = 0; first < count; first += kLanes<Real<T>>) {
    const size_t size = min(kLanes<Real<T>>, count - first);
    const auto squares = group_products(rows.from(first), rows.from(first), size, dim);
    const auto scales = 1 / sqrt(squares);
    const auto safe = in_range(squares);
    for (size_t i = 0; i < size; ++i, out += dim) {
      const T* row = rows[first + i];
      if (safe[i]) {
        map_along(dim, out, [=, scale = scales[i]](auto at) { return at(row) * scale; });
      } else {
        Careful<T>::normalize(row, dim, out);
      }
    }
  }
}

// Hardly any value needs it, and only reading the rest halves the traffic to memory. It starts at
// the end, which was written last and may still be in the cache.
template <class R>
void clip(R* values, size_t count) {
  constexpr size_t stretch = 16 * kLanes<R>;
  const auto clip_each = [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] = min(R{1}, max(R{-1}, values[i]));
  };
  for (; count >= stretch; count -= stretch) {
    decltype(Vec<R>{} > 1) beyond{};
    for (size_t i = count - stretch; i < count; i += kLanes<R>) {
      const Vec<R> x = load(values + i);
      beyond |= x * x > 1;
    }
    if (lane_bits(beyond)) clip_each(count - stretch, count);
  }
  clip_each(0, count);
}

// The products of two rows of `a` with `size` rows of `b`, at most one vector's worth.
template <class T>
DISSENSUS_INLINE Sums<Real<T>, 2> tile_products(const T* upper, const T* lower, Rows<T> b,
                                                size_t size, size_t dim) {
  using R = Real<T>;
  // Eight sums from six loads keep the multipliers busy and fit sixteen registers.
  constexpr size_t columns = kLanes<R> < 4 ? kLanes<R> : 4;
  Vec<R> parts[2][kLanes<R>] = {};
  for (size_t first = 0; first < size; first += columns) {
    const T* rows[columns];
    for (size_t j = 0; j < columns; ++j) rows[j] = b[min(first + j, size - 1)];
    auto tile = sum_along<R, 2 * columns>(dim, [&](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA {
      const Vec<R> x = in_register(at(upper)), y = in_register(at(lower));
      DISSENSUS_UNROLL
      for (size_t j = 0; j < columns; ++j) {
        const Vec<R> z = in_register(at(rows[j]));
        sums[j] += x * z;
        sums[columns + j] += y * z;
      }
    });
    DISSENSUS_UNROLL
    for (size_t j = 0; j < 2 * columns; ++j) parts[j / columns][first + j % columns] = tile[j];
  }
  return {totals(parts[0]), totals(parts[1])};
}

template <class T>
void cosine_block(Rows<T> a, size_t a_count, Rows<T> b, size_t b_count, size_t dim, Real<T>* out,
                  size_t out_stride) {
  using R = Real<T>;
  R a_squares[kCosineBlock];
  for_groups(a_count, a_squares, [=](size_t first, size_t size) {
    return group_products(a.from(first), a.from(first), size, dim);
  });
  for (size_t first = 0; first < b_count; first += kLanes<R>) {
    const size_t size = min(kLanes<R>, b_count - first);
    const Rows<T> columns = b.from(first);
    const Vec<R> b_squares = group_products(columns, columns, size, dim);
    for (size_t top = 0; top < a_count; top += 2) {
      auto products = tile_products(a[top], a[min(top + 1, a_count - 1)], columns, size, dim);
      for (size_t i = top; i < min(top + 2, a_count); ++i) {
        for_groups(size, out + i * out_stride + first, [&](size_t, size_t) DISSENSUS_INLINE_LAMBDA {
          return cosines_from(products[i - top], splat<Vec<R>>(a_squares[i]), b_squares, size,
                              [=](size_t j) { return Careful<T>::cosine(a[i], columns[j], dim); });
        });
      }
    }
  }
}

}  // namespace dissensus::DISSENSUS_LEVEL
