// The element types that kernels take, and how their rows lie in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Code that every instruction level shares must leave no copy for the linker to choose from.
#define DISSENSUS_INLINE __attribute__((always_inline)) inline

namespace dissensus {

using std::size_t;

// The bits of an IEEE binary16 number.
enum class Half : std::uint16_t {};

// The type that sums over T are kept in, and results given in.
template <class T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

// Rows that are each contiguous, `stride` elements apart. A stride of 0 repeats one row.
template <class T>
struct Rows {
  const T* data;
  std::ptrdiff_t stride;

  DISSENSUS_INLINE const T* operator[](size_t row) const {
    return data + static_cast<std::ptrdiff_t>(row) * stride;
  }
  DISSENSUS_INLINE Rows from(size_t row) const { return {(*this)[row], stride}; }
};

// Squared lengths within these bounds can be multiplied together without leaving R's range. Rows
// outside them, zero and non-finite ones included, go to careful.hpp.
template <class R>
inline constexpr R kMaxSquare = sizeof(R) == 4 ? 1e18 : 1e150;
template <class R>
inline constexpr R kMinSquare = 1 / kMaxSquare<R>;

// Widens half-precision bits, held in the low end of 32, for scalars and vectors alike.
template <class Float, class Bits>
DISSENSUS_INLINE Float widen_half(Bits half) {
  const Bits shifted = (half & 0x7fff) << 13;
  const Bits exponent = half & 0x7c00;
  // A subnormal is read as if it had a leading one, which is then taken away again.
  const Float subnormal = __builtin_bit_cast(Float, shifted + (113u << 23)) - 0x1p-14f;
  const Bits magnitude = exponent == 0        ? __builtin_bit_cast(Bits, subnormal)
                         : exponent == 0x7c00 ? shifted | 0x7f800000
                                              : shifted + (112u << 23);
  return __builtin_bit_cast(Float, magnitude | (half & 0x8000) << 16);
}

// The reverse, rounding to the nearest and to even on a tie.
template <class Bits, class Float>
DISSENSUS_INLINE Bits narrow_to_half(Float value) {
  const Bits bits = __builtin_bit_cast(Bits, value);
  const Bits magnitude = bits & 0x7fffffff;
  // The last bit of 0.5f is worth the smallest subnormal half, so the addition does the rounding.
  const Bits subnormal =
      __builtin_bit_cast(Bits, __builtin_bit_cast(Float, magnitude) + 0.5f) - 0x3f000000;
  const Bits normal = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const Bits half = magnitude > 0x7f800000      ? Bits{} + 0x7e00
                    : magnitude >= (143u << 23) ? Bits{} + 0x7c00
                    : magnitude < (113u << 23)  ? subnormal
                                                : normal;
  return half | (bits >> 16 & 0x8000);
}

template <class T>
DISSENSUS_INLINE Real<T> to_real(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return widen_half<float>(static_cast<std::uint32_t>(value));
  } else {
    return value;
  }
}

template <class T>
DISSENSUS_INLINE T from_real(Real<T> value) {
  if constexpr (std::is_same_v<T, Half>) {
    return static_cast<Half>(narrow_to_half<std::uint32_t>(value));
  } else {
    return value;
  }
}

}  // namespace dissensus
