#include "claims/match.hpp"

#include <algorithm>

#include "claims/values.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;
using Type = Term::Type;

constexpr std::size_t kLongestTerm = 16;

// A few tokens, without a trip to the heap.
class Words {
 public:
  void add(const Token& token) {
    if (size_ < kLongestTerm) words_[size_++] = &token;
  }
  std::span<const Token* const> all() const { return {words_, size_}; }

 private:
  const Token* words_[kLongestTerm];
  std::size_t size_ = 0;
};

using Span = std::span<const Token* const>;

bool same_word(const Token& a, const Token& b) {
  // "Williams" is not the plural of "William", nor "3.10" the same version as "3.1".
  if (a.is_value() && a.key == b.key) return a.text == b.text || a.text.find('.') == a.text.npos;
  if (a.key == b.key)
    return !a.capital || !b.capital || a.opens || b.opens || a.spelling == b.spelling;
  return (a.unfootnoted == b.key || b.unfootnoted == a.key);
}

bool same_words(Span a, Span b) {
  return std::ranges::equal(a, b, [](auto* x, auto* y) { return same_word(*x, *y); });
}

// The words that tell a term from others: not "Sir", "Inc.", or the "River" that was asked for.
Words core_of(const Claim& claim, const Term& term) {
  Tokens tokens = claim.clause.subspan(term.begin, term.end - term.begin);
  const auto is_asked_kind = [](const Token& token) {
    return token.given && !token.is(kQualifier);
  };
  while (tokens.size() > 1 && !tokens[1].is_value() && !tokens[1].is(kGrammar) &&
         (tokens[0].is(kTitle) || (is_asked_kind(tokens[0]) && !term.given))) {
    tokens = tokens.subspan(1);
  }
  while (tokens.size() > 1 &&
         (tokens.back().is(kSuffix) || (is_asked_kind(tokens.back()) && !term.given &&
                                        tokens.size() > 1 + 0u * tokens[0].given))) {
    tokens = tokens.first(tokens.size() - 1);
  }
  Words words;
  for (const Token& token : tokens) {
    if (token.is_content() || token.is(kNegator)) words.add(token);
  }
  return words;
}

Key key_of(Span words) {
  Key key = 0;
  for (const Token* word : words) key = join(key, word->key);
  return key;
}

char initial(const Token& token) { return static_cast<char>(token.text[0] | 0x20); }

// "NYU" and "New York University"
bool abbreviates(Span letters, Span name) {
  return letters.size() == 1 && letters[0]->upper && name.size() >= 3 &&
         std::ranges::equal(letters[0]->text, name, [](char letter, auto* word) {
           return (letter | 0x20) == initial(*word);
         });
}

// Whether `longer` is `shorter` with more said about the same thing.
Match match_words(Span longer, Span shorter, const Term& term, bool is_bare, Asks asks) {
  if (same_words(longer, shorter) || abbreviates(shorter, longer) || abbreviates(longer, shorter))
    return {};
  const Reason mismatch =
      term.type == Type::name && shorter[0]->capital ? Reason::name : Reason::wording;
  if (longer.size() < shorter.size() || !same_word(*longer.back(), *shorter.back()))
    return {mismatch};

  // The words of `shorter` must all be there, in order; an initial stands for a name.
  Words added;
  std::size_t found = 0;
  for (const Token* word : longer.first(longer.size() - 1)) {
    const Token& wanted = *shorter[found];
    const bool stands_for = (wanted.letter || word->letter) && wanted.capital &&
                            initial(wanted) == initial(*word) && asks == Asks::person;
    if (found + 1 < shorter.size() && (same_word(*word, wanted) || stands_for)) {
      ++found;
      if (!word->letter && wanted.letter) added.add(*word);
    } else if (word->is(kQualifier) || word->is_value()) {
      return {Reason::name};
    } else {
      added.add(*word);
    }
  }
  if (found + 1 < shorter.size()) return {mismatch};
  const bool adds_middle_name =
      shorter.size() > 1 && same_word(*longer[0], *shorter[0]) && asks != Asks::place;
  const bool allowed = term.type == Type::name ? asks == Asks::person || adds_middle_name
                                               : !is_bare && asks != Asks::nothing;
  if (!allowed) return {mismatch};
  // "George W. Bush" and "George Walker Bush" add the same thing.
  if (added.all().empty()) return {};
  return {Reason::agrees, adds_middle_name && added.all().size() == 1
                              ? static_cast<Key>(initial(*added.all()[0]))
                              : added.all()[0]->key};
}

Match match_dates(const Value& path, const Value& claim, Asks asks) {
  const bool vaguer = asks == Asks::time && path.year == claim.year && claim.year && !claim.day &&
                      (!claim.month || (claim.month == path.month && !path.unordered));
  const bool yearless = asks == Asks::time && !claim.year && claim.day && claim.day == path.day &&
                        claim.month == path.month;
  if (yearless) return {Reason::agrees, static_cast<Key>(path.year)};
  return vaguer ? Match{Reason::agrees, static_cast<Key>(claim.month ? path.day : path.month)}
                : Match{Reason::date};
}

// What a number counts: the "eggs a day" of "18 eggs a day".
Words counted(const Claim& claim, const Term& term) {
  Words words;
  for (std::size_t i = term.end; i < term.end + 6; ++i) {
    const Token& token = at(claim.clause, i);
    if (token.is_content() && !token.is_value() && !token.is(kLight)) {
      words.add(token);
    } else if (!token.is(kArticle) && token.symbol != '/' &&
               token.spelling != claims::key_of("per")) {
      break;
    }
  }
  return words;
}

Match match_values(const Claim& path, const Term& mention, const Claim& claim, const Term& term,
                   Asks asks) {
  const Token &a = path.clause[mention.begin], &b = claim.clause[term.begin];
  const Value& said = path.passage.values[static_cast<std::size_t>(a.value)];
  const Value& wanted = claim.passage.values[static_cast<std::size_t>(b.value)];
  if (said.kind != Value::Kind::number || wanted.kind != Value::Kind::number) {
    return a.key == b.key ? Match{} : match_dates(said, wanted, asks);
  }
  const Words nouns = counted(path, mention), others = counted(claim, term);
  const bool same_figure =
      said.amount == wanted.amount && said.upper == wanted.upper && said.bound == wanted.bound;
  if (a.key != b.key) {
    // "18" leaves the unit unsaid, and "$18" supplies it. "50%" is not "50", unless that was asked.
    if (!same_figure) return {Reason::number};
    const bool is_share = said.unit.dimension == claims::key_of("ratio") && asks == Asks::nothing;
    if (wanted.unit.dimension || is_share ||
        (!others.all().empty() && !others.all()[0]->given && nouns.all().empty()))
      return {Reason::unit};
    return {Reason::agrees, join(said.unit.dimension, said.unit.size.hash())};
  }
  const auto covers = [](Span all, Span some) {
    return std::ranges::all_of(some, [&](auto* word) {
      return std::ranges::find(all, word->key, &Token::key) != all.end();
    });
  };
  if (!covers(nouns.all(), others.all()) && !covers(others.all(), nouns.all()))
    return {Reason::unit};
  const bool adds_noun = others.all().empty() && !nouns.all().empty() && !nouns.all()[0]->given &&
                         !wanted.unit.dimension && path.focus.bare;
  return {Reason::agrees, adds_noun ? nouns.all()[0]->key : 0};
}

Match match_term(const Claim& path, const Term& mention, const Claim& claim, const Term& term,
                 Asks asks) {
  if (mention.relation != term.relation) return {Reason::wording};
  if (mention.type == Type::value || term.type == Type::value) {
    return mention.type == term.type ? match_values(path, mention, claim, term, asks)
                                     : Match{Reason::wording};
  }
  const Words said = core_of(path, mention), wanted = core_of(claim, term);
  if (said.all().empty() || wanted.all().empty()) return {Reason::wording};
  return match_words(said.all(), wanted.all(), mention, path.focus.bare, asks);
}

// Without a question, "The capital is Paris" and "She makes $18" still state a short answer.
std::size_t sole_answer(const Claim& path, const Term& wanted) {
  const std::span<const Term> terms = path.terms;
  if (terms.empty() || path.focus.denied || std::ranges::any_of(path.clause, negates))
    return terms.size();
  if (wanted.type == Type::value) {
    const auto first = std::ranges::find(terms, Type::value, &Term::type);
    return std::ranges::count(terms, Type::value, &Term::type) == 1
               ? static_cast<std::size_t>(first - terms.begin())
               : terms.size();
  }
  const auto is_the = [](const Token& token) { return token.spelling == claims::key_of("the"); };
  if (at(path.clause, terms[0].end).is(kCopula) && is_the(at(path.clause, terms[0].end + 1)) &&
      terms[0].type == Type::name)
    return 0;
  const bool ends_with_it =
      is_the(path.clause[0]) && at(path.clause, terms.back().begin - 1).is(kCopula);
  return ends_with_it && terms.back().type == Type::name ? terms.size() - 1 : terms.size();
}

Match match_terms(const Claim& path, const Claim& claim, const Question& question) {
  std::span<const Term> mentions = path.terms;
  if (path.kind == Kind::statement) {
    const std::size_t n = sole_answer(path, claim.focus.terms[0]);
    if (n == mentions.size() || !claim.focus.bare || question.asks != Asks::nothing)
      return {Reason::wording};
    mentions = mentions.subspan(n, 1);
  }

  Match result;
  std::vector<const Term*> matched;
  for (const Term& term : claim.focus.terms) {
    Match best{Reason::wording};
    for (const Term& mention : mentions) {
      if (mention.begin >= path.focus.reach) break;
      if (mention.given && !term.given && mention.type != Type::value) continue;
      if (mention.type == Type::value && !path.focus.terms.empty() &&
          path.focus.terms[0].type == Type::value && mention.begin < path.focus.terms[0].begin)
        continue;
      Match match = match_term(path, mention, claim, term, question.asks);
      if (match.reason == Reason::agrees && mention.denied) match = {Reason::negation};
      if (match.reason == Reason::agrees && std::ranges::find(matched, &mention) == matched.end()) {
        best = match, matched.push_back(&mention);
        break;
      }
      if (best.reason == Reason::wording && match.reason != Reason::agrees) best = match;
    }
    if (best.reason != Reason::agrees) return best;
    if (best.refinement) result.refinement = join(result.refinement, best.refinement);
  }

  const auto is_matched = [&](std::size_t begin) {
    return std::ranges::find(matched, begin, &Term::begin) != matched.end();
  };
  for (std::size_t n = 1; n < matched.size(); ++n) {
    const bool listed = claim.focus.terms[n].list == claim.focus.terms[n - 1].list;
    if (matched[n]->begin < matched[n - 1]->begin && !listed) return {Reason::roles};
    if (claim.focus.terms[n].alternative && !std::ranges::any_of(matched, &Term::alternative))
      return {Reason::list};
  }
  // "Paris and Lyon" and "Paris or Lyon" do not say "Paris".
  for (const Term& other : path.terms) {
    const bool listed = std::ranges::find(matched, other.list, &Term::list) != matched.end();
    if (listed && !other.given &&
        (!is_matched(other.begin) || (other.alternative && !claim.focus.hedged)))
      return {Reason::list};
  }
  const bool names_its_own = path.kind == Kind::statement || is_matched(path.focus.terms[0].begin);
  if (path.focus.bare) {
    for (const Term& term : path.focus.terms) {
      const bool describes = term.type == Type::words && matched[0]->type == Type::name &&
                             question.asks != Asks::nothing && question.asks != Asks::statement &&
                             !path.clause[term.begin].is(kQualifier);
      if (!is_matched(term.begin) && !describes && !matched[0]->bracketed &&
          !(path.focus.place && !names_its_own))
        return {Reason::wording};
    }
  }
  if (path.focus.place) {
    if (names_its_own && claim.focus.place && claim.focus.place != path.focus.place)
      return {Reason::name};
    if (!claim.focus.place)
      result.refinement =
          names_its_own ? path.focus.place : key_of(core_of(path, path.focus.terms[0]).all());
  }
  return are_opposed(path.clause, claim.clause, question.vocabulary) ? Match{Reason::opposite}
                                                                     : result;
}

}  // namespace

Match supports(const Claim& path, const Claim& claim, const Question& question) {
  if (path.kind == Kind::none || claim.kind == Kind::none) return {Reason::no_claim};
  const bool in_words = path.kind >= Kind::terms && claim.kind >= Kind::terms;
  if (in_words) {
    if (path.key == claim.key && path.key &&
        (!path.focus.bare || !claim.focus.bare || path.text == claim.text))
      return {};
    if (path.focus.denied != claim.focus.denied) return {Reason::wording};
    if (claim.kind == Kind::terms) return match_terms(path, claim, question);
    return path.text == claim.text ? Match{} : Match{Reason::wording};
  }
  if (path.kind == Kind::expression || claim.kind == Kind::expression) {
    return path.kind == claim.kind && path.key == claim.key ? Match{} : Match{Reason::expression};
  }
  if (path.kind != claim.kind) return {Reason::choice};
  if (path.key != claim.key) return {path.kind == Kind::choice ? Reason::choice : Reason::negation};
  if (path.detail && claim.detail && path.detail != claim.detail) return {Reason::name};
  return {Reason::agrees, claim.detail ? 0 : path.detail};
}

Reason explain(Reason reason, const Claim& path, const Claim& claim, const Question& question) {
  return reason == Reason::wording
             ? why_statements_differ(path.clause, claim.clause, question.vocabulary)
             : reason;
}

}  // namespace dissensus::claims
