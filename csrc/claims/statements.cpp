#include "claims/statements.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "claims/ascii.hpp"
#include "claims/terms.hpp"

namespace dissensus::claims {
namespace {

using Words = std::vector<const Token*>;

constexpr int kMostFillers = 8;  // of one place, so that the search stays linear

bool carries_meaning(const Token& token) {
  if (token.is_symbol()) return !token.among(".,;:!?\"'`()[]{}\n-$") && !token.is(kAnd);
  return !token.is(kFiller | kSilent | kConclusion | kCourtesy) || token.is_name();
}

Key key_of(std::span<const Token* const> words) {
  Key key = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Token& word = *words[i];
    if (!carries_meaning(word)) continue;
    // "is eaten" and "is eating" share a stem.
    const bool passive = word.is(kParticiple) && i && words[i - 1]->is(kCopula) && !word.is(kLight);
    // So do "3.1" and "3.10", which are different versions of something.
    const bool version = word.is_value() && i && words[i - 1]->is_name() &&
                         is_digit(word.text[0]) && word.text.find('.') != word.text.npos;
    const bool literal = word.is_literal() && word.is_content() && (word.upper || !word.opens);
    key = join(key, version || literal ? claims::key_of(word.text) : word.key + passive);
  }
  return key;
}

auto find(Words& words, Roles roles) {
  return std::ranges::find_if(words, [&](const Token* word) { return word->is(roles); });
}

// "In 1990, it closed" reads as "it closed in 1990".
void move_opening_phrase(Words& words) {
  const auto comma = std::ranges::find(words, ',', &Token::symbol);
  if (comma != words.end() && words[0]->is(kPreposition))
    std::rotate(words.begin(), comma + 1, words.end());
}

// "We should ship it" and "Let's ship it" read as "Ship it".
void drop_exhortation(Words& words) {
  const auto first = std::ranges::find_if(words, [](auto* word) { return carries_meaning(*word); });
  if (words.end() - first < 3) return;
  const auto spells = [&](int n, auto word) { return first[n]->spelling == claims::key_of(word); };
  if ((spells(0, "we") && spells(1, "should")) || (spells(0, "let") && first[1]->is(kPossessive)))
    words.erase(first, first + 2);
}

// "B was bitten by A in May" reads as "A bit B in May".
void make_active(Words& words) {
  const auto copula = find(words, kCopula);
  auto verb = copula;
  while (verb != words.end() && (*verb)->is(kCopula)) ++verb;
  if (words.end() - verb < 3 || !verb[0]->is(kParticiple | kVerb) ||
      verb[1]->spelling != claims::key_of("by") ||
      std::any_of(
          words.begin(), copula,
          [](auto* word) { return word->is(kNegator | kAuxiliary | kFunction); })) {
    return;
  }
  const auto rest = std::find_if(verb + 2, words.end(), [](auto* word) {
    return word->is(kPreposition) && !word->is(kParticle);
  });
  Words active(verb + 2, rest);
  active.push_back(*verb);
  active.insert(active.end(), words.begin(), copula);
  active.insert(active.end(), rest, words.end());
  words = std::move(active);
}

// "Tom and Ann" reads as "Ann and Tom", unless "respectively" or "then" gives the order a meaning.
void sort_pairs(Words& words) {
  if (std::ranges::count_if(words, [](auto* word) { return word->is(kAnd); }) != 1) return;
  const auto joint = find(words, kAnd);
  auto first = joint, last = joint + 1;
  while (first != words.begin() && first[-1]->is_name()) --first;
  while (last != words.end() && (*last)->is_name()) ++last;
  // In "Ann hit Bob and Tom left", the names belong to different clauses.
  const bool whole = first == words.begin() ||
                     std::none_of(last, words.end(), [](auto* word) { return !word->is_symbol(); });
  if (first == joint || last == joint + 1 || !whole ||
      key_of({first, joint}) < key_of({joint + 1, last}))
    return;
  std::rotate(first, joint + 1, last);
}

std::vector<Key> sorted_keys(Tokens tokens, bool (*wanted)(const Token&)) {
  std::vector<Key> keys;
  for (const Token& token : tokens) {
    if (wanted(token)) keys.push_back(token.key);
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

bool is_proper(const Token& token) { return token.is_name() && !token.opens; }
bool is_word(const Token& token) { return !token.is_symbol(); }

// Whether each side has a wanted token that the other lacks altogether.
bool each_has_its_own(Tokens a, Tokens b, bool (*wanted)(const Token&)) {
  return !std::ranges::includes(sorted_keys(b, is_word), sorted_keys(a, wanted)) &&
         !std::ranges::includes(sorted_keys(a, is_word), sorted_keys(b, wanted));
}

// Whether words of both sentences have taken each other's places, as in "A beat B" and "B beat A".
// A word's place is the word beside it. One name in another's place is enough.
bool swaps_roles(Tokens a, Tokens b) {
  // Each place that one sentence fills with a word which the other does not put there.
  using Place = std::pair<Key, const Token*>;
  const auto places_in = [](Tokens tokens) {
    std::vector<Place> places;
    const Token* last = nullptr;
    for (const Token& token : tokens) {
      if (token.is_symbol() || token.is(kArticle | kCopula | kPossessive)) continue;
      if (last && !last->is(kAnd) && token.is_content()) places.emplace_back(last->key, &token);
      if (last && !token.is(kAnd) && last->is_content()) places.emplace_back(~token.key, last);
      last = &token;
    }
    return places;
  };
  const auto by_key = [](const Place& place) { return std::pair(place.first, place.second->key); };
  std::vector<Place> in_a = places_in(a), in_b = places_in(b), lost, gained;
  std::ranges::sort(in_a, {}, by_key), std::ranges::sort(in_b, {}, by_key);
  std::ranges::set_difference(in_a, in_b, std::back_inserter(lost), {}, by_key, by_key);
  std::ranges::set_difference(in_b, in_a, std::back_inserter(gained), {}, by_key, by_key);

  const std::vector<Key> words_a = sorted_keys(a, is_word), words_b = sorted_keys(b, is_word);
  std::set<std::pair<Key, Key>> replacements;
  bool swapped = false;
  for (const auto& [place, old] : lost) {
    const auto fillers = std::ranges::equal_range(gained, place, {}, &Place::first);
    for (const auto& [_, next] : fillers | std::views::take(kMostFillers)) {
      if (!std::ranges::binary_search(words_b, old->key) ||
          !std::ranges::binary_search(words_a, next->key))
        continue;
      if (is_proper(*old) || is_proper(*next) || old->is_value() || next->is_value()) return true;
      swapped |= replacements.contains({next->key, old->key});
      replacements.emplace(old->key, next->key);
    }
  }
  // "A in front of B" may be "B behind A".
  const auto spatial = [](const Token& token) { return token.is(kSpatial); };
  return swapped && sorted_keys(a, spatial) == sorted_keys(b, spatial) && !has(a, kMutual);
}

}  // namespace

Key statement_key(Tokens sentence) {
  Words words;
  words.reserve(sentence.size());
  for (const Token& token : sentence) words.push_back(&token);
  move_opening_phrase(words);
  drop_exhortation(words);
  make_active(words);
  sort_pairs(words);

  // "Paris is the capital" and "the capital is Paris" equate the same two things.
  const auto copula = find(words, kCopula);
  const auto is_definite = [](const Token* word) {
    return word->spelling == claims::key_of("the") || (word->is_name() && !word->opens);
  };
  const bool equates =
      copula != words.begin() && words.end() - copula > 1 && is_definite(copula[1]) &&
      (is_definite(words[0]) || words[0]->is_name()) &&
      std::none_of(copula + 1, words.end(), [](auto* word) { return word->is(kCopula); });
  if (equates)
    return join(key_of({copula, copula + 1}),
                key_of({words.begin(), copula}) + key_of({copula + 1, words.end()}));
  return key_of(words);
}

bool are_opposed(Tokens a, Tokens b, const Vocabulary& vocabulary) {
  std::vector<Key> seen;  // no longer than the table of opposites
  for (const Token& token : a) {
    const Entry* entry =
        token.entry && token.key == token.spelling ? token.entry : vocabulary.find(token.key);
    if (!entry || entry->opposites.empty() || std::ranges::find(seen, token.key) != seen.end())
      continue;
    seen.push_back(token.key);
    for (const Key opposite : entry->opposites) {
      if (has_key(b, opposite) && !has_key(a, opposite) && !has_key(b, token.key)) return true;
    }
  }
  return false;
}

Reason why_statements_differ(Tokens a, Tokens b, const Vocabulary& vocabulary) {
  if (std::ranges::count_if(a, negates) % 2 != std::ranges::count_if(b, negates) % 2)
    return Reason::negation;
  if (each_has_its_own(a, b, [](const Token& token) { return token.is_value(); }))
    return Reason::number;
  if (each_has_its_own(a, b, is_proper)) return Reason::name;
  if (swaps_roles(a, b)) return Reason::roles;
  return are_opposed(a, b, vocabulary) && !(has(a, kSpatial) && has(b, kSpatial)) ? Reason::opposite
                                                                                  : Reason::wording;
}

}  // namespace dissensus::claims
