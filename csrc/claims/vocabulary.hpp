// What the rules know about words. The words themselves are in dissensus/text/vocabulary.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "claims/exact.hpp"

namespace dissensus::claims {

// A word, phrase or value, known by a 64-bit hash of its folded spelling.
using Key = std::uint64_t;

constexpr Key key_of(std::string_view spelling) {
  Key key = 0xCBF29CE484222325;
  for (const char c : spelling) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return key;
}

constexpr Key join(Key first, Key second) {
  return ((first << 23 | first >> 41) ^ second) * 0x9E3779B97F4A7C15 + 1;
}

// The parts a word can play. The table of each, with what it means, is in vocabulary/roles.toml.
// clang-format off
#define DISSENSUS_ROLES(X)                                                                        \
  X(Filler) X(Article) X(Copula) X(Auxiliary) X(Pronoun) X(Preposition) X(Function) X(And) X(Or)  \
  X(Negator) X(Contrast) X(Concession) X(Aside) X(Conclusion) X(Revision) X(Retraction)           \
  X(Hearsay) X(Refusal) X(Blank) X(Courtesy) X(Yes) X(No) X(Option) X(Naming) X(Light)            \
  X(Qualifier) X(Title) X(Suffix) X(Abbreviation) X(Comparison) X(Bound) X(Minus) X(Ordinal)      \
  X(Scale) X(Currency) X(Participle) X(Verb) X(AsksPerson) X(AsksPlace) X(AsksTime) X(AsksAmount) \
  X(AsksThing) X(AsksReason) X(Person) X(Place) X(Time) X(Amount) X(Markup) X(Particle)       \
  X(Silent) X(Possessive) X(Introducer) X(Weekday) X(Example) X(Spatial) X(Mutual) X(Condition)   \
  X(Preamble) X(Foreign) X(Factor) X(Order) X(Choosing) X(Urging)
// clang-format on

using Roles = std::uint64_t;

namespace role_bits {
#define X(name) name,
enum { DISSENSUS_ROLES(X) kCount };
#undef X
static_assert(kCount <= 64);
}  // namespace role_bits

#define X(name) inline constexpr Roles k##name = Roles{1} << role_bits::name;
DISSENSUS_ROLES(X)
#undef X

// Words that hold a sentence together and are never its answer.
inline constexpr Roles kGrammar = kFiller | kArticle | kCopula | kAuxiliary | kPronoun |
                                  kPreposition | kFunction | kAnd | kOr | kNegator | kContrast |
                                  kConcession | kAside | kConclusion | kHearsay | kCourtesy;

struct Unit {
  Key dimension = 0;  // 0 for no unit
  Exact size;
};

struct Entry {
  Roles roles = 0;
  Key synonym = 0;             // what it and its synonyms are all known by
  std::vector<Key> opposites;  // of the words with this key
  Exact number;                // valid for "seven", "third" and "million"
  Unit unit;
  int month = 0;
  bool is_listed = false;
  bool starts_phrase = false;
};

// The tables as they are written. A std::string that lists words separates them with commas.
struct Tables {
  std::map<std::string, std::string> roles;
  std::vector<std::string> synonyms;
  std::vector<std::string> opposites;                               // "words / words"
  std::map<std::string, std::string> numbers;                       // value -> words
  std::vector<std::string> months;                                  // January first
  std::map<std::string, std::map<std::string, std::string>> units;  // dimension -> size -> words
  std::vector<std::string> folded;  // by code point: the letter in lower case, without accents
  std::vector<bool> capitals;       // by code point
};

class Vocabulary {
 public:
  explicit Vocabulary(const Tables& tables);
  Vocabulary(Vocabulary&&) = default;  // A copy's index would point into the original.

  const Entry* find(Key key) const {
    for (std::size_t slot = key % kSlots;; slot = (slot + 1) % kSlots) {
      if (index_[slot].first == key || !index_[slot].second) return index_[slot].second;
    }
  }

  std::vector<std::string> folded;
  std::vector<bool> capitals;

 private:
  // Calls visit(entry, key by which it is compared) for each word or phrase of the list.
  template <class Visit>
  void define(std::string_view list, Visit visit);

  // Every word of every reply is looked up, and most are absent: a sparse open table says so at
  // once.
  static constexpr std::size_t kSlots = 1 << 13;
  std::vector<std::pair<Key, const Entry*>> index_{kSlots};
  std::unordered_map<Key, Entry> entries_;
};

}  // namespace dissensus::claims
