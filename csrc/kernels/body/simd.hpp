// Vectors as wide as this level's registers. Every intrinsic of the project is in this file.
//
// Each level has its own namespace and calls no library templates. Otherwise the linker could pick
// the AVX-512 copy of a shared function for everyone, and crash older CPUs.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/portable/numbers.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#define DISSENSUS_INLINE_LAMBDA __attribute__((always_inline))

namespace dissensus::DISSENSUS_LEVEL {

#if defined(__AVX512VNNI__)
inline constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr size_t kVectorBytes = 32;
#else
inline constexpr size_t kVectorBytes = 16;
#endif

template <class T>
inline constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <class T, size_t Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};
template <class T, size_t Lanes = kLanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

template <class V>
using Lane = std::remove_cvref_t<decltype(V{}[0])>;

using Floats = Vec<float>;
using Bytes = Vec<std::uint8_t>;
using Words = Vec<std::uint32_t>;

template <class V>
DISSENSUS_INLINE V splat(Lane<V> value) {
  return value - V{};  // Unlike adding zero, this changes no float, so it costs nothing.
}

template <class V>
DISSENSUS_INLINE V lane_numbers() {
  V numbers{};
  for (size_t i = 0; i < kLanes<Lane<V>>; ++i) numbers[i] = i;
  return numbers;
}

template <class V>
DISSENSUS_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

// Like `min`, it gives `b` when either is NaN.
template <class V>
DISSENSUS_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
DISSENSUS_INLINE V sqrt(V x) {
  for (size_t i = 0; i < kLanes<Lane<V>>; ++i) {
    x[i] = sizeof x[i] == 4 ? __builtin_sqrtf(x[i]) : __builtin_sqrt(x[i]);
  }
  return x;
}

template <class V>
DISSENSUS_INLINE V read(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
DISSENSUS_INLINE void write(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Stops the compiler from loading a value again for each use, which would make loads the limit.
template <class V>
DISSENSUS_INLINE V in_register(V value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}

template <class T>
DISSENSUS_INLINE Vec<Real<T>> load(const T* from) {
  if constexpr (!std::is_same_v<T, Half>) {
    return read<Vec<T>>(from);
  } else {
#if defined(__AVX512VNNI__)
    return _mm512_maskz_cvtph_ps(0xffff, read<__m256i>(from));
#elif defined(__AVX2__)
    return _mm256_cvtph_ps(read<__m128i>(from));
#elif defined(__aarch64__)
    return vcvt_f32_f16(read<float16x4_t>(from));
#else
    return widen_half<Floats>(__builtin_convertvector(read<Vec<std::uint16_t, 4>>(from), Words));
#endif
  }
}

// Loads fewer elements than there are lanes, touching nothing past them. The other lanes are zero.
template <class T>
DISSENSUS_INLINE Vec<Real<T>> load_first(const T* from, size_t count) {
  using V = Vec<Real<T>>;
  const V index = lane_numbers<V>();
  V values{};
#if defined(__AVX512VNNI__)
  if constexpr (sizeof(T) == 2)
    return _mm512_maskz_cvtph_ps(0xffff, _mm256_maskz_loadu_epi16((1u << count) - 1, from));
  if constexpr (sizeof(T) == 4) return _mm512_maskz_loadu_ps((1u << count) - 1, from);
  if constexpr (sizeof(T) == 8) return _mm512_maskz_loadu_pd((1u << count) - 1, from);
#elif defined(__AVX2__)
  if constexpr (sizeof(T) == 4)
    return _mm256_maskload_ps(from, (__m256i)(index < int(count) * 1.f));
  if constexpr (sizeof(T) == 8) return _mm256_maskload_pd(from, (__m256i)(index < int(count) * 1.));
#endif
  for (size_t i = 0; i < count; ++i) {
    values = index == Real<T>(i) ? splat<V>(to_real(from[i])) : values;
  }
  return values;
}

// The lanes as elements of type T.
template <class T>
DISSENSUS_INLINE auto pack(Vec<Real<T>> value) {
  if constexpr (!std::is_same_v<T, Half>) {
    return value;
  } else {
#if defined(__AVX512VNNI__)
    return _mm512_maskz_cvtps_ph(0xffff, value, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__AVX2__)
    return _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__)
    return vcvt_f16_f32(value);
#else
    return __builtin_convertvector(narrow_to_half<Words>(value), Vec<std::uint16_t, 4>);
#endif
  }
}

template <class T>
DISSENSUS_INLINE void store(T* to, Vec<Real<T>> value) {
  write(to, pack<T>(value));
}

// A streamed store spares x86 from reading each line before it overwrites it; Arm cores work that
// out for themselves. It goes 16 bytes at a time, because NumPy aligns arrays no further.
template <class T>
DISSENSUS_INLINE bool can_stream(const T* rows, size_t dim) {
  return (reinterpret_cast<std::uintptr_t>(rows) | kLanes<Real<T>> * sizeof(T)) % 16 == 0 &&
         dim % kLanes<Real<T>> == 0;
}

template <class T>
DISSENSUS_INLINE void stream(T* to, Vec<Real<T>> value) {
#ifdef __x86_64__
  const auto packed = pack<T>(value);
  for (size_t i = 0; i < sizeof packed / 16; ++i) {
    const char* piece = reinterpret_cast<const char*>(&packed) + 16 * i;
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i, read<__m128i>(piece));
  }
#else
  store(to, value);
#endif
}

DISSENSUS_INLINE void finish_streams() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

// A bit for each byte of a comparison's result.
template <class Mask>
DISSENSUS_INLINE std::uint64_t byte_bits(Mask mask) {
#if defined(__AVX512VNNI__)
  return _mm512_movepi8_mask((__m512i)mask);
#elif defined(__AVX2__)
  return static_cast<std::uint32_t>(_mm256_movemask_epi8((__m256i)mask));
#elif defined(__aarch64__)
  const uint8x16_t bits = (uint8x16_t)mask & (uint8x16_t)vdupq_n_u64(0x8040201008040201);
  return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
#else
  return _mm_movemask_epi8((__m128i)mask);
#endif
}

// A bit for each 32-bit lane of a comparison's result.
template <class Mask>
DISSENSUS_INLINE std::uint32_t lane_bits(Mask mask) {
#if defined(__AVX512VNNI__)
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX2__)
  return _mm256_movemask_ps((__m256)mask);
#elif defined(__aarch64__)
  return vaddvq_u32((uint32x4_t)mask & uint32x4_t{1, 2, 4, 8});
#else
  return _mm_movemask_ps((__m128)mask);
#endif
}

DISSENSUS_INLINE bool any_byte(Vec<std::uint8_t, 16> mask) {
#ifdef __x86_64__
  return _mm_movemask_epi8((__m128i)mask);
#else
  return vmaxvq_u8(mask);
#endif
}

// 64 for zero. Where the CPU's own instruction says so too, the test costs nothing.
DISSENSUS_INLINE int trailing_zeros(std::uint64_t bits) {
  return bits ? __builtin_ctzll(bits) : 64;
}

// A bit for each of 64 bytes that equals `value`.
DISSENSUS_INLINE std::uint64_t equal_bits(const void* bytes, std::uint8_t value) {
  std::uint64_t bits = 0;
  DISSENSUS_UNROLL
  for (size_t i = 0; i < 64; i += kVectorBytes) {
    bits |= byte_bits(read<Bytes>(static_cast<const char*>(bytes) + i) == value) << i;
  }
  return bits;
}

// Sums of products of bytes. Without VNNI each 32-bit lane holds two sums, of its lower and of its
// upper two bytes, modulo 2^16: never widening them is what makes this quick.
#if defined(__AVX512VNNI__)
using ByteSums = Vec<std::uint32_t>;
#else
using ByteSums = Vec<std::uint16_t>;
#endif

DISSENSUS_INLINE ByteSums add_byte_products(ByteSums sums, Words unsigned_bytes,
                                            Words signed_bytes) {
#if defined(__AVX512VNNI__)
  return (ByteSums)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)unsigned_bytes,
                                       (__m512i)signed_bytes);
#elif defined(__AVX2__)
  return sums + (ByteSums)_mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
#else
  using Signed = Vec<std::int16_t>;
  const ByteSums u = (ByteSums)unsigned_bytes, s = (ByteSums)signed_bytes;
  return sums + (u & 255) * (ByteSums)((Signed)(s << 8) >> 8) +
         (u >> 8) * (ByteSums)((Signed)s >> 8);
#endif
}

// Each 32-bit lane's total.
DISSENSUS_INLINE Floats byte_products(ByteSums sums) {
  using Signed = Vec<std::int32_t>;
#if defined(__AVX512VNNI__)
  const Signed totals = (Signed)sums;
#elif defined(__AVX2__)
  const Signed totals = (Signed)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
#else
  const Signed totals = ((Signed)((Words)sums << 16) >> 16) + ((Signed)sums >> 16);
#endif
  return __builtin_convertvector(totals, Floats);
}

// Lane i of the result is lane i ^ Distance.
template <size_t Distance, class V, size_t... I>
DISSENSUS_INLINE V swap_lanes(V x, std::index_sequence<I...>) {
#ifdef __clang__
  return __builtin_shufflevector(x, x, (I ^ Distance)...);
#else
  return __builtin_shuffle(x, decltype(x < x){(I ^ Distance)...});
#endif
}

// Lane i of the result comes from `b` where i & Distance is set, and else from `a`.
template <size_t Distance, class V, size_t... I>
DISSENSUS_INLINE V mix_lanes(V a, V b, std::index_sequence<I...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (I & Distance ? I + sizeof...(I) : I)...);
#else
  return __builtin_shuffle(a, b, decltype(a < a){(I & Distance ? I + sizeof...(I) : I)...});
#endif
}

}  // namespace dissensus::DISSENSUS_LEVEL
