// The disagreement of k positions: -mean_i log2(mean_j Z[i, j]), where Z is the cosine clipped to
// [0, 1]. Each lane holds one item of the batch.
#pragma once

#include "kernels/body/cosine.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// Many positions are taken in blocks. Nine products from six loads fit sixteen registers.
inline constexpr size_t kBlock = 3;

// The k positions of a group of items, and the support that each has gathered so far.
template <class T>
struct Group {
  using V = Vec<Real<T>>;

  const Rows<T>* positions;
  size_t k, first, size, dim;
  V *squares, *support;

  // Compares the K rows of `block`, which are the positions from `begin` on, with one another.
  template <size_t K>
  DISSENSUS_INLINE void compare_within(const Rows<T>* block, size_t begin) {
    auto sums = all_products<K>(block, first, size, dim);
    for (size_t i = 0; i < K && begin + i < k; ++i) {
      squares[begin + i] = sums[pair_index(i, i)];
      support[begin + i] = splat<V>(1);
      for (size_t j = 0; j < i; ++j) add(begin + i, begin + j, sums[pair_index(i, j)]);
    }
  }

  // Compares them with a block of earlier positions.
  DISSENSUS_INLINE void compare_across(const Rows<T>* block, size_t begin, size_t earlier) {
    auto sums = cross_products<kBlock>(block, positions + earlier, first, size, dim);
    for (size_t i = 0; i < kBlock && begin + i < k; ++i) {
      for (size_t j = 0; j < kBlock; ++j) add(begin + i, earlier + j, sums[i * kBlock + j]);
    }
  }

  DISSENSUS_INLINE void add(size_t i, size_t j, V product) {
    const V cosines = cosines_from(product, squares[i], squares[j], size, [&](size_t lane) {
      return Careful<T>::cosine(positions[i][first + lane], positions[j][first + lane], dim);
    });
    support[i] += support_from(cosines);
    support[j] += support_from(cosines);
  }
};

// Few positions: all their products fit in registers, and each row is read once.
template <size_t K, class T>
void disagreement_of_few(const Rows<T>* positions, size_t count, size_t dim, Real<T>* out) {
  for_groups(count, out, [=](size_t first, size_t size) DISSENSUS_INLINE_LAMBDA {
    Vec<Real<T>> squares[K], support[K];
    Group<T> group{positions, K, first, size, dim, squares, support};
    group.template compare_within<K>(positions, 0);
    return disagreement_from(support, K);
  });
}

template <class T>
void disagreement(const Rows<T>* positions, size_t k, size_t count, size_t dim,
                  PositionScratch* scratch, Real<T>* out) {
  static_assert(kFewPositions == 5 && sizeof *scratch >= 2 * kVectorBytes);
  if (k == 2) return disagreement_of_few<2>(positions, count, dim, out);
  if (k == 3) return disagreement_of_few<3>(positions, count, dim, out);
  if (k == 4) return disagreement_of_few<4>(positions, count, dim, out);
  if (k == 5) return disagreement_of_few<5>(positions, count, dim, out);

  // Squares and products must be added up in one order, for equal rows to give exactly 0.
  static_assert(kCopies<pair_index(kBlock, 0)> == kCopies<kBlock * kBlock>);
  auto* squares = reinterpret_cast<Vec<Real<T>>*>(scratch);
  for_groups(count, out, [=](size_t first, size_t size) {
    Group<T> group{positions, k, first, size, dim, squares, squares + k};
    for (size_t begin = 0; begin < k; begin += kBlock) {
      Rows<T> block[kBlock];  // The last is filled up with repeats.
      for (size_t i = 0; i < kBlock; ++i) block[i] = positions[min(begin + i, k - 1)];
      group.template compare_within<kBlock>(block, begin);
      for (size_t earlier = 0; earlier < begin; earlier += kBlock) {
        group.compare_across(block, begin, earlier);
      }
    }
    return disagreement_from(group.support, k);
  });
}

}  // namespace dissensus::DISSENSUS_LEVEL
