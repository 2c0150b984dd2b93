// What each kernel makes of its sums. V is a vector of rows on a CPU, and one number on a GPU.
//
// The level that includes this has already defined Lane, splat, min, max, sqrt, exp2, log2 and
// log2_of_share, which takes a number from 0 to 1 and is finite even at 0.
#pragma once

#include "kernels/portable/numbers.hpp"

namespace dissensus::DISSENSUS_LEVEL {

// Where the product of rows i and j, with j <= i, stands among all products of a set of rows.
constexpr size_t pair_index(size_t i, size_t j) { return i * (i + 1) / 2 + j; }

template <class V>
DISSENSUS_INLINE auto in_range(V square) {
  return (square > kMinSquare<Lane<V>>)&(square < kMaxSquare<Lane<V>>);
}

// Keeps NaN.
template <class V>
DISSENSUS_INLINE V clip_cosine(V x) {
  return min(splat<V>(1), max(splat<V>(-1), x));
}

// One root of the product, unlike a product of roots, gives exactly 1 for equal rows.
template <class V>
DISSENSUS_INLINE V cosine_from(V ab, V aa, V bb) {
  return clip_cosine(ab / sqrt(aa * bb));
}

// A position's support is 1 for itself, and this much from each other position.
template <class V>
DISSENSUS_INLINE V support_from(V cosine) {
  return max(V{}, cosine);
}

// -mean_i log2(support[i] / k).
template <class V>
DISSENSUS_INLINE V disagreement_from(const V* support, size_t k) {
  const V count = splat<V>(k);
  V bits{};
  // One logarithm serves as many positions as can be multiplied without overflow.
  for (size_t i = 0; i < k;) {
    V most = splat<V>(1), found = most;
    for (const size_t end = min(k, i + 5); i < end; ++i) most *= count, found *= support[i];
    bits += found == found ? log2(most / found) : found;
  }
  return min(log2(count), bits / count);
}

// A projection lies in the plane of x and the centre, so it is a weighted sum of the two.
template <class V>
struct Turn {
  decltype(V{} < V{}) inside, safe;
  V x_weight, center_weight;

  DISSENSUS_INLINE Turn(V xx, V xc, V cc, Lane<V> rim_cosine, Lane<V> rim_sine) {
    const V cosine = cosine_from(xc, xx, cc);
    const V sine = sqrt((1 - cosine) * (1 + cosine));
    inside = cosine >= rim_cosine;
    // Near the axis the sine is mostly rounding error.
    safe = in_range(xx) & in_range(cc) & (inside | (sine > Lane<V>(0.25)));
    x_weight = inside ? splat<V>(1) : rim_sine / sine;
    center_weight = inside ? V{} : (rim_cosine - x_weight * cosine) * sqrt(xx / cc);
  }
};

// With q the weights divided by the largest, H = log2(sum q) - sum(q log2 q) / sum(q). Nothing can
// overflow, and both terms have one sign, so nothing cancels.
template <class V>
DISSENSUS_INLINE V entropy_from(V sum_q, V sum_q_log_q) {
  return log2(sum_q) - sum_q_log_q / sum_q;
}

// Each reading of a row says what an impossible outcome looks like, and adds q and q log2 q to the
// sums. A row that has no entropy makes the first sum NaN.
struct Weights {
  static constexpr float kImpossible = 0;

  template <class V, class S, class Top>
  DISSENSUS_INLINE static void add(S& sums, V weights, Top top) {
    const V q = weights < 0 ? splat<V>(kNan) : weights / top;
    sums[0] += q;
    sums[1] += q * log2_of_share(q);
  }
};

struct Logits {
  static constexpr float kImpossible = -kInfinity;

  template <class V, class S, class Top>
  DISSENSUS_INLINE static void add(S& sums, V logits, Top top) {
    const V floor = splat<V>(kMinExponent<Lane<V>>);
    const V bits = max(floor, (logits - top) * Lane<V>(1 / kLn2));
    const V q = bits == floor ? V{} : exp2(bits);
    sums[0] += q;
    sums[1] += q * bits;
  }
};

}  // namespace dissensus::DISSENSUS_LEVEL
