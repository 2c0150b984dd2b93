// Text as the core sees it, and what each character adds to a word.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dissensus {

// Code points of 1, 2 or 4 bytes each. That is how Python holds a string, so none is copied.
struct Text {
  const void* data;
  std::size_t length;
  std::size_t width;
};

inline constexpr std::size_t kEmbeddingDim = 256;

// A character's case-folded UTF-8 bytes. What separates words is spelled as one zero byte, and what
// is invisible has no bytes.
struct alignas(8) Spelling {
  char bytes[6];
  std::uint8_t size;
  // 1 for most characters. Where no spaces mark the words, each character ends a word that is made
  // of the last `gram - 1` characters.
  std::uint8_t gram;
};

// The most bytes that one character can add to a text's letters, separators included.
inline constexpr std::size_t kMaxSpelling = 16;

// Looks a character up in the tables, which is slow.
Spelling spell(char32_t character);

// The bits of each Spelling that has been looked up, and zero for the others. Threads may race to
// fill an entry, but only ever with the same value.
inline constexpr std::size_t kCachedSpellings = 0x20000;
extern std::uint64_t spelling_cache[kCachedSpellings];

}  // namespace dissensus
