// The element types that kernels take, and how their rows lie in memory.
//
// Both the host's compiler and NVRTC read the headers in this folder, so they include no standard
// header. NVRTC takes every function in them for a device function.
#pragma once

#ifdef __CUDACC_RTC__
#define DISSENSUS_INLINE __forceinline__
#define DISSENSUS_UNROLL _Pragma("unroll")
#define DISSENSUS_ROLLED _Pragma("unroll 1")
#else
// Code that every instruction level shares must leave no copy for the linker to choose from.
#define DISSENSUS_INLINE __attribute__((always_inline)) inline
#define DISSENSUS_UNROLL _Pragma("GCC unroll 32")
#define DISSENSUS_ROLLED
#endif

namespace dissensus {

using size_t = decltype(sizeof 0);
using ptrdiff_t = long;

inline constexpr double kInfinity = __builtin_bit_cast(double, 0x7ffull << 52);
inline constexpr double kNan = __builtin_bit_cast(double, 0xfffull << 51);
inline constexpr double kLn2 = 0.693147180559945309417;

// LZ76 is bit-parallel over windows of up to this many symbols.
inline constexpr size_t kMaxMaskWindow = 256;
inline constexpr size_t kMaxMaskWords = kMaxMaskWindow / 32;

// The bits of an IEEE binary16 number.
enum class Half : unsigned short {};

// The type that sums over T are kept in, and results given in.
template <class T>
struct RealOf {
  using type = float;
};
template <>
struct RealOf<double> {
  using type = double;
};
template <class T>
using Real = typename RealOf<T>::type;

template <class R>
inline constexpr R kEpsilon = sizeof(R) == 4 ? 0x1p-23 : 0x1p-52;
template <class R>
inline constexpr int kMinExponent = sizeof(R) == 4 ? -126 : -1022;

// Rows that are each contiguous, `stride` elements apart. A stride of 0 repeats one row.
template <class T>
struct Rows {
  const T* data;
  ptrdiff_t stride;

  DISSENSUS_INLINE const T* operator[](size_t row) const {
    return data + static_cast<ptrdiff_t>(row) * stride;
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
  if constexpr (sizeof(T) > 2) {
    return value;
  } else {
#ifdef __CUDACC_RTC__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(static_cast<unsigned short>(value)));
    return wide;
#else
    return widen_half<float>(static_cast<unsigned>(value));
#endif
  }
}

template <class T>
DISSENSUS_INLINE T from_real(Real<T> value) {
  if constexpr (sizeof(T) > 2) {
    return value;
  } else {
#ifdef __CUDACC_RTC__
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return static_cast<Half>(half);
#else
    return static_cast<Half>(narrow_to_half<unsigned>(value));
#endif
  }
}

// CuPy compiles every kernel to take subnormal floats for zero, even in a conversion. Such a float
// is a whole number of 2^-149, so these two go through its bits.
template <class T>
DISSENSUS_INLINE double to_double(T value) {
#ifdef DISSENSUS_FLUSHES_SUBNORMALS
  if constexpr (sizeof(T) == 4) {
    const unsigned bits = __builtin_bit_cast(unsigned, value);
    if ((bits & 0x7f800000) == 0) return (bits & 0x7fffff) * (bits >> 31 ? -0x1p-149 : 0x1p-149);
  }
#endif
  return to_real(value);
}

template <class T>
DISSENSUS_INLINE T from_double(double value) {
#ifdef DISSENSUS_FLUSHES_SUBNORMALS
  if constexpr (sizeof(T) == 4) {
    if (value != 0 && value > -0x1p-126 && value < 0x1p-126) {
      const unsigned units = (value < 0 ? -value : value) * 0x1p149 + 0.5;
      return __builtin_bit_cast(float, units | (value < 0 ? 1u << 31 : 0));
    }
  }
#endif
  return from_real<T>(value);
}

DISSENSUS_INLINE double root(double x) {
#ifdef __CUDACC_RTC__
  return ::sqrt(x);
#else
  return __builtin_sqrt(x);
#endif
}

DISSENSUS_INLINE double sine_from(double cosine) { return root((1 - cosine) * (1 + cosine)); }

}  // namespace dissensus
