// The roles of the few words that the monitor knows. monitor/vocabulary.py lists them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include "monitor/turn.hpp"

namespace dissensus::monitor {

enum Role : std::uint8_t {
  kFiller = 1,
  kThanks = 2,
  kPleasantry = 4,
  kPassing = 8,
  kWaiting = 16,
  kDone = 32,
  kPlanning = 64,
  kIntent = 128,
};

// Linear probing in which a hit and an empty slot end the search by one branch, since a processor
// cannot guess which it will be. No word is zero.
template <class KeyAt>
size_t probe(Word word, size_t slots, KeyAt key_at) {
  size_t slot = word >> 1 & (slots - 1);
  while (std::min(key_at(slot), key_at(slot) ^ word)) slot = (slot + 1) & (slots - 1);
  return slot;
}

inline Word to_word(std::uint64_t hash) { return std::max(static_cast<Word>(hash), Word{1}); }

// The key of two words in a row, such as "over to".
inline Word to_phrase(std::uint64_t first, std::uint64_t second) {
  return to_word(std::rotl(first, 17) ^ second);
}

class Lexicon {
 public:
  void add(Word word, std::uint8_t roles) {
    if (++size_ > kSlots / 2) throw std::length_error("the lexicon is full");
    const size_t slot = find(word);
    words_[slot] = word;
    roles_[slot] |= roles;
  }

  std::uint8_t roles(Word word) const { return roles_[find(word)]; }

  // Every role that these words have, alone or in twos.
  std::uint8_t roles(std::span<const std::uint64_t> hashes) const {
    std::uint8_t all = 0;
    for (size_t i = 0; i < hashes.size(); ++i) {
      all |= roles(to_word(hashes[i]));
      if (i) all |= roles(to_phrase(hashes[i - 1], hashes[i]));
    }
    return all;
  }

 private:
  static constexpr size_t kSlots = 8192;

  size_t find(Word word) const {
    return probe(word, kSlots, [&](size_t slot) { return words_[slot]; });
  }

  std::array<Word, kSlots> words_{};
  std::array<std::uint8_t, kSlots> roles_{};
  size_t size_ = 0;
};

}  // namespace dissensus::monitor
