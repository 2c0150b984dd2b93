// From text to word hashes to a vector, in three passes that hardly branch.
//
// Stored codebooks and profiles hold what these functions gave, so their results must never change.
#pragma once

#include "kernels/body/simd.hpp"
#include "text/text.hpp"

namespace dissensus::DISSENSUS_LEVEL {

using std::uint64_t;

DISSENSUS_INLINE Spelling cached_spelling(char32_t character) {
  if (character >= kCachedSpellings) return spell(character);
  uint64_t bits = __atomic_load_n(spelling_cache + character, __ATOMIC_RELAXED);
  if (__builtin_expect(!bits, false)) {
    bits = __builtin_bit_cast(uint64_t, spell(character));
    __atomic_store_n(spelling_cache + character, bits, __ATOMIC_RELAXED);
  }
  return __builtin_bit_cast(Spelling, bits);
}

DISSENSUS_INLINE char* append(char* letters, Spelling spelling) {
  write(letters, spelling);
  return letters + spelling.size;
}

// Spells text[i], and what precedes it if its script has no spaces.
template <class Char>
DISSENSUS_INLINE char* spell_character(const Char* text, size_t i, char* letters) {
  const Spelling spelling = cached_spelling(text[i]);
  if (spelling.gram == 1) return append(letters, spelling);
  Spelling before[2];
  size_t found = 0;
  // Invisible characters are passed over, but only a few, to keep this linear.
  for (size_t back = 1; back <= min<size_t>(i, 6) && found + 2 < spelling.gram; ++back) {
    const Spelling earlier = cached_spelling(text[i - back]);
    if (earlier.size == 0) continue;
    if (earlier.gram != spelling.gram) break;
    before[found++] = earlier;
  }
  *letters++ = 0;
  while (found > 0) letters = append(letters, before[--found]);
  letters = append(letters, spelling);
  *letters++ = 0;
  return letters;
}

// Spells a vector's worth of characters as if all were ASCII, and says how many at its start are.
template <class Char>
DISSENSUS_INLINE size_t spell_ascii(const Char* text, char* letters) {
  std::uint8_t narrow[kVectorBytes];
  for (size_t i = 0; i < kVectorBytes; ++i) narrow[i] = min<Char>(text[i], 255);
  const Bytes bytes = read<Bytes>(narrow), lower = bytes | 0x20;
  const Bytes kept = (Bytes)((bytes - '0' < 10) | (bytes == '_')) & bytes;
  write(letters, kept | ((Bytes)(lower - 'a' < 26) & lower));
  const uint64_t others = byte_bits(bytes >= 0x80);
  return others ? __builtin_ctzll(others) : kVectorBytes;
}

template <class Char>
size_t spell_words_of(const Char* text, size_t length, char* letters) {
  char* end = letters;
  for (size_t i = 0; i < length;) {
    if (i + kVectorBytes <= length) {
      const size_t ascii = spell_ascii(text + i, end);
      if (ascii == kVectorBytes) {
        i += kVectorBytes, end += kVectorBytes;
        continue;
      }
      i += ascii, end += ascii;
    }
    // One such character is often followed by more.
    for (const size_t stop = min(length, i + 16); i < stop; ++i)
      end = spell_character(text, i, end);
  }
  __builtin_memset(end, 0, 80);
  return end - letters;
}

// Writes the words of `text` in folded case with zeros between them, and 80 zeros after them.
inline size_t spell_words(Text text, char* letters) {
  const auto as = [=]<class Char>(Char) {
    return spell_words_of(static_cast<const Char*>(text.data), text.length, letters);
  };
  return text.width == 1   ? as(std::uint8_t{})
         : text.width == 2 ? as(std::uint16_t{})
                           : as(std::uint32_t{});
}

// The fractional parts of the golden ratio and of the root of 2: any well-mixed bits would do.
inline constexpr uint64_t kGolden = 0x9e3779b97f4a7c15, kRootTwo = 0x6a09e667f3bcc909;

DISSENSUS_INLINE uint64_t mix(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a ^ kGolden) * (b ^ kRootTwo);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Takes a word 16 bytes at a time, so nearly all words take one multiplication and no branch.
DISSENSUS_INLINE uint64_t hash_word(const char* word, size_t size) {
  using Piece = Vec<std::uint8_t, 16>;
  using Halves = Vec<uint64_t, 2>;
  static constexpr uint64_t kOnesThenZeros[] = {~uint64_t{}, ~uint64_t{}, 0, 0};
  uint64_t hash = 0;
  Piece digits{};
  const auto add = [&](Piece piece) DISSENSUS_INLINE_LAMBDA {
    digits |= (Piece)(piece - '0' < 10);
    hash = mix(((Halves)piece)[0] ^ hash, ((Halves)piece)[1]);
  };
  for (; __builtin_expect(size > 16, false); word += 16, size -= 16) add(read<Piece>(word));
  add(read<Piece>(word) & read<Piece>(reinterpret_cast<const char*>(kOnesThenZeros) + 16 - size));
  return hash << 1 | any_byte(digits);
}

inline size_t hash_words(const char* letters, size_t size, uint64_t* hashes) {
  constexpr size_t kStretch = 2048;
  // Where words start and end, in turn. A word that runs past a stretch leaves its start here.
  size_t edges[1 + kStretch + 8], found = 0, count = 0;
  uint64_t in_word = 0;
  for (size_t block = 0; block <= size;) {
    for (const size_t stop = min(size + 1, block + kStretch); block < stop; block += 64) {
      const uint64_t filled = ~equal_bits(letters + block, 0);
      uint64_t changes = filled ^ (filled << 1 | in_word);
      in_word = filled >> 63;
      size_t* next = edges + found;
      found += __builtin_popcountll(changes);
      // Writing a few too many is cheaper than mispredicting the last.
      do {
        DISSENSUS_UNROLL
        for (size_t i = 0; i < 8; ++i, changes &= changes - 1) {
          *next++ = block + trailing_zeros(changes);
        }
      } while (changes);
    }
    for (size_t i = 0; i + 1 < found; i += 2) {
      hashes[count++] = hash_word(letters + edges[i], edges[i + 1] - edges[i]);
    }
    if (found % 2) edges[0] = edges[found - 1];
    found %= 2;
  }
  return count;
}

// Each word and each pair of neighbours adds 1 or -1 to one component. Whole numbers and one
// rounded multiplication give the same bits on every platform.
inline void embed_words(const uint64_t* hashes, size_t count, float* out) {
  std::int32_t tally[kEmbeddingDim] = {};
  const auto add = [&](uint64_t hash) DISSENSUS_INLINE_LAMBDA {
    const uint64_t spread = hash * kGolden;
    tally[spread >> 55 & 255] += static_cast<std::int64_t>(spread) >> 63 | 1;
  };
  if (count) add(hashes[0]);
  for (size_t i = 1; i < count; ++i) {
    add(hashes[i]);
    add(hashes[i] + (hashes[i - 1] << 23 | hashes[i - 1] >> 41));
  }

  std::int64_t square = 0;
  for (const std::int64_t value : tally) square += value * value;
  if (square == 0) {
    // Spread evenly, the blank vector is close to no text, not even to a single word.
    for (size_t i = 0; i < kEmbeddingDim; ++i) out[i] = 0.0625f;
    return;
  }
  const float scale = 1 / __builtin_sqrt(static_cast<double>(square));
  for (size_t i = 0; i < kEmbeddingDim; ++i) out[i] = static_cast<float>(tally[i]) * scale;
}

}  // namespace dissensus::DISSENSUS_LEVEL
