// Logarithm and exponential on vectors, from their Taylor series, good to a few units in the last
// place.
#pragma once

#include "kernels/body/simd.hpp"

namespace dissensus::DISSENSUS_LEVEL {

template <class R>
struct Format {
  using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int kFraction = sizeof(R) == 4 ? 23 : 52;
  static constexpr int kBias = sizeof(R) == 4 ? 127 : 1023;
  // From here up floats are whole numbers, and hold that number in their lowest bits.
  static constexpr R kWhole = Bits{1} << kFraction;
};

// For positive normal numbers. Zero and subnormals give a finite value near the lowest exponent.
template <class V>
DISSENSUS_INLINE V log2(V x) {
  using R = Lane<V>;
  using F = Format<R>;
  using Bits = Vec<typename F::Bits>;
  // Split x into 2^exponent * m, with m between the roots of 1/2 and of 2.
  const Bits one = (Bits)splat<V>(1), root_half = (Bits)splat<V>(0.707106781186547524401);
  const Bits biased = ((Bits)x + (one - root_half)) >> F::kFraction;
  const V m = (V)((Bits)x - (biased << F::kFraction) + one);
  const V exponent = (V)(biased | (Bits)splat<V>(F::kWhole)) - (F::kWhole + F::kBias);

  const V s = (m - 1) / (m + 1);  // ln m = 2 (s + s^3/3 + s^5/5 + ...)
  constexpr int last = sizeof(R) == 4 ? 7 : 19;
  V series = splat<V>(2 / kLn2 / last);
  DISSENSUS_UNROLL
  for (int n = last - 2; n > 0; n -= 2) series = series * (s * s) + R(2 / kLn2 / n);
  return exponent + s * series;
}

template <class V>
DISSENSUS_INLINE V log2_of_share(V q) {
  return log2(q);
}

// For exponents whose power is a normal number.
template <class V>
DISSENSUS_INLINE V exp2(V x) {
  using R = Lane<V>;
  using F = Format<R>;
  constexpr R shift = F::kWhole + F::kBias;
  const V rounded = x + shift;
  const V fraction = x - (rounded - shift);

  constexpr int last = sizeof(R) == 4 ? 6 : 12;
  double coefficient = 1;  // (ln 2)^n / n!, which the compiler works out.
  DISSENSUS_UNROLL
  for (int n = 1; n <= last; ++n) coefficient *= kLn2 / n;
  V series = splat<V>(coefficient);
  DISSENSUS_UNROLL
  for (int n = last; n > 1; --n) series = series * fraction + R(coefficient *= n / kLn2);
  return (series * fraction + 1) * (V)((Vec<typename F::Bits>)rounded << F::kFraction);
}

}  // namespace dissensus::DISSENSUS_LEVEL
