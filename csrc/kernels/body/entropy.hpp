// Shannon entropy of weights and of logits.
#pragma once

#include "kernels/body/elementary.hpp"
#include "kernels/body/sums.hpp"
#include "kernels/portable/formulas.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// Short rows would leave most of a vector empty, so they are turned to lie one in each lane.
template <class R>
inline constexpr size_t kShortRow = 2 * kLanes<R>;

template <class Reading, class T>
DISSENSUS_INLINE Sums<Real<T>, 2> sum_short_rows(Rows<T> rows, size_t size, size_t dim) {
  using R = Real<T>;
  T columns[kShortRow<R>][kLanes<R>];
  for (size_t j = 0; j < dim; ++j) {
    DISSENSUS_UNROLL
    for (size_t i = 0; i < kLanes<R>; ++i) columns[j][i] = rows[min(i, size - 1)][j];
  }
  Vec<R> top = splat<Vec<R>>(Reading::kImpossible);
  for (size_t j = 0; j < dim; ++j) top = max(top, load(columns[j]));
  Sums<R, 2> sums{};
  for (size_t j = 0; j < dim; ++j) Reading::add(sums, load(columns[j]), top);
  return sums;
}

template <class Reading, class T>
DISSENSUS_INLINE Sums<Real<T>, 2> sum_long_row(const T* row, size_t dim) {
  using R = Real<T>;
  Vec<R> tops = load(row + dim - kLanes<R>);
  for (size_t i = 0; i + kLanes<R> < dim; i += kLanes<R>) tops = max(tops, load(row + i));
  const Vec<R> top = splat<Vec<R>>(largest(tops));
  return sum_along<R, 2>(dim, [=](auto& sums, auto at) DISSENSUS_INLINE_LAMBDA {
    prefetch(row, at, kAhead);
    Reading::add(sums, at(row, Reading::kImpossible), top);
  });
}

template <class Reading, class T>
void entropy(Rows<T> rows, size_t count, size_t dim, Real<T>* out) {
  using R = Real<T>;
  for_groups(count, out, [=](size_t first, size_t size) DISSENSUS_INLINE_LAMBDA {
    auto sums = dim < kShortRow<R> ? sum_short_rows<Reading>(rows.from(first), size, dim)
                                   : group_totals<R, 2>(
                                         size,
                                         [=](size_t i) DISSENSUS_INLINE_LAMBDA {
                                           return sum_long_row<Reading>(rows[first + i], dim);
                                         });
    return entropy_from(sums[0], sums[1]);
  });
}

}  // namespace dissensus::DISSENSUS_LEVEL
