#include "claims/vocabulary.hpp"

#include <algorithm>
#include <stdexcept>

#include "claims/tokens.hpp"

namespace dissensus::claims {

template <class Visit>
void Vocabulary::define(std::string_view list, Visit visit) {
  while (!list.empty()) {
    const std::size_t comma = std::min(list.find(','), list.size());
    Key spelling = 0, key = 0;
    for (const Token& token : scan(list.substr(0, comma), *this)) {
      if (token.symbol == '\n') continue;
      if (spelling) entries_[spelling].starts_phrase = true;
      key = spelling ? join(spelling, token.spelling) : token.key;
      spelling = spelling ? key : token.spelling;
    }
    list.remove_prefix(std::min(comma + 1, list.size()));
    if (!spelling) continue;
    Entry& entry = entries_[spelling];
    entry.is_listed = true;
    visit(entry, entry.synonym ? entry.synonym : key);
  }
}

Vocabulary::Vocabulary(const Tables& tables) : folded(tables.folded), capitals(tables.capitals) {
#define X(name) {#name, k##name},
  const std::map<std::string, Roles> role_named = {DISSENSUS_ROLES(X)};
#undef X
  for (const auto& role : tables.roles) {
    define(role.second, [&](Entry& entry, Key) { entry.roles |= role_named.at(role.first); });
  }
  for (const std::string& words : tables.synonyms) {
    Key first = 0;
    define(words, [&](Entry& entry, Key key) {
      if (!first) first = key;
      entry.synonym = entries_[key].synonym = first;
    });
  }
  for (const std::string_view pair : tables.opposites) {
    std::vector<Key> left, right;
    define(pair.substr(0, pair.find('/')), [&](Entry&, Key key) { left.push_back(key); });
    define(pair.substr(pair.find('/') + 1), [&](Entry&, Key key) { right.push_back(key); });
    for (const Key a : left) {
      for (const Key b : right) {
        entries_[a].opposites.push_back(b);
        entries_[b].opposites.push_back(a);
      }
    }
  }
  for (const auto& number : tables.numbers) {
    define(number.second, [&](Entry& entry, Key) { entry.number = Exact::parse(number.first); });
  }
  int month = 0;
  for (const std::string& words : tables.months) {
    ++month;
    define(words, [&](Entry& entry, Key) { entry.month = month; });
  }
  for (const auto& [dimension, sizes] : tables.units) {
    for (const auto& [size, words] : sizes) {
      const Unit unit{key_of(dimension), Exact::parse(size)};
      define(words, [&](Entry& entry, Key) { entry.unit = unit; });
    }
  }

  if (entries_.size() > kSlots / 2)
    throw std::length_error("the vocabulary has outgrown its index");
  for (const auto& [key, entry] : entries_) {
    std::size_t slot = key % kSlots;
    while (index_[slot].second) slot = (slot + 1) % kSlots;
    index_[slot] = {key, &entry};
  }
}

}  // namespace dissensus::claims
