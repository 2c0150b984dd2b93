// The disagreement of k positions: -mean_i log2(mean_j Z[i, j]), where Z is the cosine clipped to
// [0, 1]. Each lane holds one item of the batch.
#pragma once

#include "kernels/body/cosine.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// `product(i, j)` gives the dot products of positions i and j. `support` has room for k vectors.
template <class T, class V, class Product>
DISSENSUS_INLINE V group_disagreement(const Rows<T>* positions, size_t k, size_t first, size_t size,
                                      size_t dim, V* support, Product product) {
  for (size_t i = 0; i < k; ++i) {
    support[i] = splat<V>(1);
    for (size_t j = 0; j < i; ++j) {
      const V cosines =
          cosines_from(product(i, j), product(i, i), product(j, j), size, [=](size_t lane) {
            return Careful<T>::cosine(positions[i][first + lane], positions[j][first + lane], dim);
          });
      support[i] += support_from(cosines);
      support[j] += support_from(cosines);
    }
  }
  return disagreement_from(support, k);
}

// Few positions: all their products fit in registers, and each row is read once.
template <size_t K, class T>
void disagreement_of_few(const Rows<T>* positions, size_t count, size_t dim, Real<T>* out) {
  for_groups(count, out, [=](size_t first, size_t size) DISSENSUS_INLINE_LAMBDA {
    auto sums = all_products<K>(positions, first, size, dim);
    Vec<Real<T>> support[K];
    return group_disagreement(positions, K, first, size, dim, support,
                              [&](size_t i, size_t j) { return sums[pair_index(i, j)]; });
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

  auto* squares = reinterpret_cast<Vec<Real<T>>*>(scratch);
  for_groups(count, out, [=](size_t first, size_t size) {
    const auto product = [=](size_t i, size_t j) {
      return group_products(positions[i].from(first), positions[j].from(first), size, dim);
    };
    for (size_t i = 0; i < k; ++i) squares[i] = product(i, i);
    return group_disagreement(positions, k, first, size, dim, squares + k, [=](size_t i, size_t j) {
      return i == j ? squares[i] : product(i, j);
    });
  });
}

}  // namespace dissensus::DISSENSUS_LEVEL
