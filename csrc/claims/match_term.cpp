// Whether two names, phrases or values are the same thing.
#include "claims/ascii.hpp"
#include "claims/match.hpp"

namespace dissensus::claims {
namespace {

using Type = Term::Type;
using Words = std::span<const Token* const>;

constexpr int kMostSpareWords = 4;

// A few tokens, without a trip to the heap. Past its size it says that it is `cut`.
class FewWords {
 public:
  void add(const Token& token) {
    cut = size_ == std::size(words_);
    if (!cut) words_[size_++] = &token;
  }
  operator Words() const { return {words_, size_}; }
  const Token* first() const { return size_ ? words_[0] : nullptr; }

  bool cut = false;

 private:
  const Token* words_[16];
  std::size_t size_ = 0;
};

bool same_word(const Token* a, const Token* b) {
  if (a->key != b->key) return a->unfootnoted == b->key || b->unfootnoted == a->key;
  // "3.10" is not version "3.1", nor is "Williams" the plural of "William".
  if (a->is_value()) return a->text == b->text || a->text.find('.') == a->text.npos;
  if (a->capital == b->capital && (a->is_literal() || b->is_literal())) return a->text == b->text;
  return !a->capital || !b->capital || a->spelling == b->spelling;
}

// The words that tell a term from others: not the "Lake" that was asked for, nor, if `untitled`,
// a "Sir" or an "Inc.".
FewWords core_of(const Claim& claim, const Term& term, bool untitled) {
  Tokens tokens = term.in(claim.clause);
  const auto is_spare = [&](const Token& token, Roles title) {
    return (token.given && !term.given && !token.is(kQualifier)) || (untitled && token.is(title));
  };
  for (int n = 0; n < kMostSpareWords && tokens.size() > 1; ++n) {
    if (is_spare(tokens[0], kTitle) && !tokens[1].is_value() && !tokens[1].is(kGrammar)) {
      tokens = tokens.subspan(1);
    } else if (is_spare(tokens.back(), kSuffix)) {
      tokens = tokens.first(tokens.size() - 1);
    }
  }
  FewWords words;
  for (std::size_t i = 0; i < tokens.size() && !words.cut; ++i) {
    if (tokens[i].is_content() || tokens[i].is(kNegator)) words.add(tokens[i]);
  }
  return words;
}

char initial(const Token* token) { return to_lower(token->text[0]); }

// "NYU" and "New York University"
bool abbreviates(Words letters, Words name) {
  return letters.size() == 1 && letters[0]->upper && name.size() >= 3 &&
         std::ranges::equal(letters[0]->text, name, {}, to_lower, initial);
}

// "W." or "Will" for "William"
bool shortens(const Token* a, const Token* b) {
  if (a->text.size() > b->text.size()) std::swap(a, b);
  return a->capital && (a->letter ? initial(a) == initial(b)
                                  : a->text.size() >= 3 && b->text.size() >= a->text.size() + 3 &&
                                        b->text.starts_with(a->text));
}

// Whether `longer` is `shorter` with more said about the same thing.
Match match_words(Words longer, Words shorter, const Term& mention, bool is_bare, Asks asks) {
  if (std::ranges::equal(longer, shorter, same_word) || abbreviates(shorter, longer) ||
      abbreviates(longer, shorter))
    return {};
  const bool is_name = mention.type == Type::name;
  const Match mismatch{is_name && shorter[0]->capital &&
                               (shorter.size() > 1 || !shorter[0]->opens || asks != Asks::nothing)
                           ? Reason::name
                           : Reason::wording};
  const bool is_first_name = asks == Asks::person && is_name && shorter.size() == 1 &&
                             longer.size() == 2 && same_word(longer[0], shorter[0]) &&
                             longer[1]->is_name() && !longer[1]->is(kQualifier);
  if (is_first_name) return {Reason::agrees, longer[1]->key};
  if (longer.size() < shorter.size() || !same_word(longer.back(), shorter.back())) return mismatch;

  // The words of `shorter` must all be there, in order.
  const Token *added = nullptr, *spelled_out = nullptr;
  std::size_t found = 0;
  for (const Token* word : longer.first(longer.size() - 1)) {
    const bool wanted = found + 1 < shorter.size();
    if (wanted && same_word(word, shorter[found])) {
      ++found;
    } else if (wanted && asks == Asks::person && shortens(word, shorter[found])) {
      if (shorter[found++]->text.size() < word->text.size()) spelled_out = word;
    } else if (word->is(kQualifier) || word->is_value()) {
      return {Reason::name};
    } else if (!added) {
      added = word;
    }
  }
  if (found + 1 < shorter.size()) return mismatch;
  if (!added) return {Reason::agrees, spelled_out ? spelled_out->key : 0};

  const bool adds_middle_name = is_name && shorter.size() > 1 && added != longer[0];
  if (adds_middle_name) {
    // "George W. Bush" has his middle name already, and adds what "George Walker Bush" does.
    // A middle name in full may be there to tell two people apart: John Quincy Adams.
    const bool is_personal = shorter.size() == 2 && added->letter &&
                             (asks == Asks::person || mention.end - mention.begin == longer.size());
    return is_personal ? Match{Reason::agrees, static_cast<Key>(initial(added))} : mismatch;
  }
  const bool only_describes = is_name ? asks == Asks::person : !is_bare && asks != Asks::nothing;
  return only_describes ? Match{Reason::agrees, added->key} : mismatch;
}

// Asked when, "1989" is stated by "9 November 1989".
Match match_dates(const Value& said, const Value& wanted, Asks asks) {
  if (asks != Asks::time) return {Reason::date};
  const bool is_plain = wanted.kind == Value::Kind::number && !wanted.unit.dimension &&
                        !wanted.upper.valid() && !wanted.bound;
  if (said.year && said.year == (is_plain ? wanted.amount.integer() : wanted.year) && !wanted.day) {
    if (!wanted.month) return {Reason::agrees, static_cast<Key>(said.month)};
    if (wanted.month == said.month && !said.unordered)
      return {Reason::agrees, static_cast<Key>(said.day)};
  }
  const bool same_day =
      wanted.day && wanted.day == said.day && wanted.month == said.month && !said.unordered;
  return same_day && !wanted.year ? Match{Reason::agrees, static_cast<Key>(said.year)}
                                  : Match{Reason::date};
}

// What a number measures: the "eggs a day" of "18 eggs a day", or the "x" of "x = 5".
FewWords measured(const Claim& claim, const Term& term) {
  FewWords words;
  const Token& variable = at(claim.clause, term.begin - 2);
  if (at(claim.clause, term.begin - 1).symbol == '=' && variable.letter) words.add(variable);
  for (std::size_t i = term.end; i < term.end + kMostCountedWords; ++i) {
    const Token& token = at(claim.clause, i);
    if (token.is_content() && !token.is_value() && !token.is(kLight)) {
      words.add(token);
    } else if (token.symbol == '(' && at(claim.clause, i + 1).is(kScale)) {
      continue;  // "7 (thousand)"
    } else if (!token.is(kArticle) && token.symbol != '/' && token.spelling != key_of("per")) {
      break;
    }
  }
  return words;
}

bool covers(Words all, Words some) {
  return std::ranges::all_of(some, [&](const Token* word) {
    return std::ranges::any_of(all, [&](const Token* other) { return same_word(word, other); });
  });
}

// The word that changes a figure, as in "5 squared" or "5 years ago", or 0.
Key factor_of(Words nouns) {
  const auto word = std::ranges::find_if(nouns, [](const Token* noun) {
    return noun->is(kFactor | kScale) && !noun->letter && !noun->given;
  });
  return word == nouns.end() ? 0 : (*word)->key;
}

Match match_values(const Claim& path, const Term& mention, const Claim& claim, const Term& term,
                   Asks asks) {
  const Token &a = path.clause[mention.begin], &b = claim.clause[term.begin];
  const Value &said = path.passage.value_of(a), &wanted = claim.passage.value_of(b);
  const bool are_numbers = said.kind == Value::Kind::number && wanted.kind == Value::Kind::number;
  if (a.key != b.key && !are_numbers) return match_dates(said, wanted, asks);
  const FewWords nouns = measured(path, mention), others = measured(claim, term);
  if (factor_of(nouns) != factor_of(others)) return {Reason::number};
  if (a.key != b.key) {
    if (said.amount != wanted.amount || said.upper != wanted.upper || said.bound != wanted.bound)
      return {Reason::number};
    // "18" leaves the unit unsaid, and "$18" supplies it. But "50%" is not "50" unless a question
    // allows it, and "the 1960s" are never "1960".
    const bool changes_it =
        said.unit.dimension == key_of("ratio")
            ? asks == Asks::nothing
            : said.unit.dimension == key_of("bc") || (wanted.year && is_moment(said));
    const bool has_unit =
        wanted.unit.dimension || (others.first() && !others.first()->given && !nouns.first());
    return has_unit || changes_it
               ? Match{Reason::unit}
               : Match{Reason::agrees, join(said.unit.dimension, said.unit.size.hash())};
  }
  if (!said.year && !covers(nouns, others) && !covers(others, nouns)) return {Reason::wording};
  const bool adds_noun =
      path.focus.bare && !others.first() && nouns.first() && !nouns.first()->given;
  return {Reason::agrees, adds_noun ? nouns.first()->key : 0};
}

}  // namespace

Match match_term(const Claim& path, const Term& mention, const Claim& claim, const Term& term,
                 Asks asks) {
  if ((mention.landmark || term.landmark) && mention.link != term.link) return {Reason::wording};
  if (mention.type == Type::value || term.type == Type::value) {
    return mention.type == term.type ? match_values(path, mention, claim, term, asks)
                                     : Match{Reason::wording};
  }
  const FewWords wanted = core_of(claim, term, false);
  Match match{Reason::wording};
  for (const bool untitled : {true, false}) {
    const FewWords said = core_of(path, mention, untitled);
    if (!said.first() || !wanted.first() || said.cut) break;
    if ((match = match_words(said, wanted, mention, path.focus.bare, asks))) break;
  }
  return match;
}

}  // namespace dissensus::claims
