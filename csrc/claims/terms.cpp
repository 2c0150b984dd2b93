#include "claims/terms.hpp"

#include <algorithm>

namespace dissensus::claims {
namespace {

using Type = Term::Type;

constexpr std::size_t kMostFocusTerms = 32;
constexpr std::size_t kLongestFocusTerm = 16;

bool is_verb(const Token& token) { return token.inflected || token.is(kVerb); }

// The first word of a sentence has a capital whatever it is, as in "Carbon dioxide".
bool starts_name(Tokens clause, std::size_t i) {
  const Token &token = clause[i], &next = at(clause, i + 1);
  if (!token.is_name()) return false;
  return !token.opens || token.upper || next.capital || !next.is_content() || next.is_value() ||
         next.given || is_verb(next) || next.is(kLight | kParticle);
}

// "Bank of England", "Vincent van Gogh", "Apollo 11"
std::size_t name_end(Tokens clause, std::size_t i) {
  for (++i;; ++i) {
    const Token& token = at(clause, i);
    if (token.is_value() && token.text.size() <= 4 && !token.given && clause[i - 1].is_name())
      continue;
    std::size_t next = i;
    while (next < i + 3 &&
           (at(clause, next).is(kParticle) || (next > i && at(clause, next).is(kArticle)) ||
            (at(clause, next).capital && at(clause, next).is(kGrammar & ~kAnd & ~kOr)))) {
      ++next;
    }
    if (!at(clause, next).is_name()) return i;
    // "Röntgen of Germany" is longer than a name with "of" in it tends to be.
    const bool is_origin =
        token.is(kPreposition) && !token.capital &&
        (at(clause, i - 2).is_name() || clause[next].given != clause[i - 1].given);
    if (is_origin) return i;
    i = next;
  }
}

std::size_t words_end(Tokens clause, std::size_t i) {
  const bool given = clause[i].given;
  for (++i;; ++i) {
    const Token& token = at(clause, i);
    if (!token.is_content() || token.is_value() || token.capital || token.given != given ||
        token.is(kLight | kVerb | kParticiple) || clause[i - 1].is(kVerb)) {
      return i;
    }
  }
}

// Numbers the lists: "X and Y", "X, Y or Z", "X, Y, Z".
void link_lists(Tokens clause, std::vector<Term>& terms) {
  std::size_t chain = 0;  // the first of the terms that only commas have parted so far
  for (std::size_t n = 0; n < terms.size(); ++n) {
    terms[n].list = n;
    if (n == 0) continue;
    Roles roles = 0;
    bool comma = false, other = false;
    for (const Token& token : clause.subspan(terms[n - 1].end, terms[n].begin - terms[n - 1].end)) {
      roles |= token.roles;
      comma |= token.among(",\n/");
      other |= !token.is(kAnd | kOr | kArticle | kFiller) && !token.among(",\"'\n-*/");
    }
    const bool alike = terms[n].type == terms[n - 1].type || (n == 1 && terms[0].begin == 0);
    const bool joined = roles & (kAnd | kOr);
    // "X wrote it and Y sang it" lists nothing.
    const bool new_clause =
        is_verb(clause[terms[n].begin]) != is_verb(clause[terms[n - 1].begin]) &&
        terms[n].type == Type::words;
    if (other || !alike || new_clause || (!joined && !comma)) {
      chain = n;
      continue;
    }
    terms[n].alternative = roles & kOr;
    if (!joined) continue;
    for (std::size_t k = chain + 1; k <= n; ++k) terms[k].list = terms[chain].list;
    chain = n;
  }
}

// The tokens between the start of the clause, or the term before, and this term.
Tokens lead_in(Tokens clause, std::span<const Term> terms, std::size_t n) {
  const std::size_t begin = n ? terms[n - 1].end : 0;
  return clause.subspan(begin, terms[n].begin - begin);
}

// "The Hebrew word", "an American singer"
bool only_describes(Tokens clause, const Term& term) {
  const Token& next = at(clause, term.end);
  const bool after_article =
      at(clause, term.begin - 1).is(kArticle) ||
      (at(clause, term.begin - 1).is_content() && !is_verb(clause[term.begin - 1]));
  return term.type == Type::name && after_article && next.is_content() && !next.capital &&
         !next.is_value() && !is_verb(next) && !next.is(kLight);
}

// Whether the grammar puts the term where the answer goes: "... is X", "... by X" or "X is ...".
bool fills_the_gap(Tokens clause, std::span<const Term> terms, std::size_t n) {
  if (only_describes(clause, terms[n]) && !at(clause, terms[n].end).given) return false;
  if (n == 0) return true;
  const bool introduced = std::ranges::any_of(lead_in(clause, terms, n), [](const Token& token) {
    return token.is(kCopula | kNaming) || token.among(":") || token.spelling == key_of("by");
  });
  return introduced || std::ranges::all_of(terms.first(n), &Term::given);
}

// Whether nothing but "It is" or "I think" stands around the terms.
bool is_bare(Tokens clause, std::span<const Term> terms) {
  if (terms.empty() || terms.size() > kMostFocusTerms) return false;
  std::size_t groups = 0;
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const bool listed = terms[n].list != n || (n && at(clause, terms[n].begin - 1).among(",\n"));
    groups += !terms[n].bracketed && !terms[n].denied && !listed;
  }
  const Tokens from_first = clause.subspan(terms[0].begin);
  const bool has_verb = std::ranges::any_of(from_first, [&](const Token& token) {
    const bool acts = token.is(kVerb | kParticiple) && terms.size() > 1 && &token != &from_first[0];
    return (token.is(kCopula | kAuxiliary) || acts) && !token.capital;
  });
  const bool repeats = std::ranges::any_of(terms, &Term::given) && groups > 2;
  return !has_verb && !repeats && groups <= 4;
}

// The term that answers, or terms.size().
std::size_t choose(Tokens clause, std::span<const Term> terms, Asks asks, bool is_result) {
  const std::size_t none = terms.size();
  std::size_t first = none, last_value = none, result = none, bold = none;
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Term& term = terms[n];
    if (term.type == Type::value && !term.denied && !term.bracketed) {
      last_value = n;
      if (std::ranges::any_of(lead_in(clause, terms, n),
                              [](auto& token) { return token.symbol == '='; }))
        result = n;
    }
    if (!could_answer(term, asks) || term.bracketed) continue;
    if (bold == none && clause[term.begin].bold) bold = n;
    if (first != none) continue;
    if (asks == Asks::thing
            ? term.type != Type::words && n < kMostFocusTerms && fills_the_gap(clause, terms, n)
            : !only_describes(clause, term) || at(clause, term.end).given) {
      first = n;
    }
  }
  if (bold != none) return bold;
  if (is_result && result != none) return result;
  if (first != none && (!is_result || terms[first].type == Type::value)) return first;
  return is_result ? last_value : none;
}

}  // namespace

std::vector<Term> find_terms(Tokens clause, const Question& question) {
  std::vector<Term> terms;
  int depth = 0;
  bool denied = false;
  Key relation = 0;
  for (std::size_t i = 0; i < clause.size();) {
    const Token& token = clause[i];
    if (!token.is_content() || (token.is(kLight) && !(token.capital && !token.opens))) {
      depth = std::max(0, depth + (token.symbol == '(' && !terms.empty()) - (token.symbol == ')'));
      if (token.among(",;:()")) denied = false, relation = 0;
      if (negates(token) && !question.negated) denied = true;
      if (token.is(kComparison) && !token.given) relation = token.key;
      ++i;
      continue;
    }
    Term term{.type = token.is_value()         ? Type::value
                      : starts_name(clause, i) ? Type::name
                                               : Type::words,
              .begin = i,
              .end = i + 1};
    if (term.type == Type::name) term.end = name_end(clause, i);
    if (term.type == Type::words) term.end = words_end(clause, i);
    term.given =
        std::ranges::all_of(clause.subspan(i, term.end - i),
                            [](auto& word) { return word.given || word.is(kGrammar | kTitle); }) &&
        std::ranges::any_of(clause.subspan(i, term.end - i), &Token::given);
    term.denied = denied, term.bracketed = depth > 0, term.relation = std::exchange(relation, 0);
    terms.push_back(term);
    i = term.end;
  }
  link_lists(clause, terms);
  return terms;
}

bool could_answer(const Term& term, Asks asks) {
  if (term.given || term.denied) return false;
  if (asks == Asks::person || asks == Asks::place) return term.type == Type::name;
  return (asks != Asks::time && asks != Asks::amount) || term.type == Type::value;
}

Focus find_focus(Tokens clause, std::span<const Term> terms, const Question& question,
                 bool is_result) {
  Focus focus{.terms = {}, .reach = clause.size(), .bare = is_bare(clause, terms)};
  const Asks asks = question.asks;
  const bool by_value = is_result || asks == Asks::time || asks == Asks::amount;
  const bool any_new =
      std::ranges::any_of(terms, [](auto& term) { return !term.given && !term.bracketed; });
  const auto is_new = [&](const Term& term) {
    return !term.bracketed && (!term.given || !any_new);
  };
  focus.denied =
      std::ranges::none_of(terms, [&](auto& term) { return is_new(term) && !term.denied; }) ||
      (!focus.bare && !question.negated && std::ranges::any_of(clause, [&](const Token& token) {
        return negates(token) && at(clause, static_cast<std::size_t>(&token - clause.data()) - 1)
                                     .is(kCopula | kAuxiliary);
      }));
  const bool wants_term =
      asks != Asks::nothing && asks != Asks::statement && asks != Asks::yes_or_no;
  if (focus.denied || !(focus.bare || wants_term || is_result)) return focus;

  std::size_t n = focus.bare && !by_value ? terms.size() : choose(clause, terms, asks, is_result);
  if (n < terms.size()) {
    const std::size_t list = terms[n].list, first = n;
    for (; n < terms.size() && terms[n].list == list; ++n) focus.terms.push_back(terms[n]);
    while (n < terms.size() &&
           (terms[n].bracketed || (asks == Asks::place && terms[n].type == Type::name &&
                                   clause[terms[n].begin - 1].symbol == ','))) {
      ++n;
    }
    if (n < terms.size() && (by_value || fills_the_gap(clause, terms, first)))
      focus.reach = terms[n].begin;
  } else if (any_new || focus.bare) {
    for (const Term& term : terms) {
      if (is_new(term) && !term.denied) focus.terms.push_back(term);
    }
    // "5 apples" is a number; what it counts is checked beside it.
    const auto counted = [](const Term& term) { return term.type == Type::words; };
    if (focus.bare && focus.terms[0].type == Type::value &&
        std::all_of(focus.terms.begin() + 1, focus.terms.end(), counted)) {
      focus.terms.resize(1);
    }
  }

  if (!focus.terms.empty() && asks == Asks::place && focus.terms[0].type == Type::name) {
    const Term& first = focus.terms[0];
    const bool listed = focus.terms.size() > 1 && focus.terms[1].list == first.list;
    if (!listed && at(clause, first.end).symbol == ',' && at(clause, first.end + 1).is_name()) {
      focus.place = clause[first.end + 1].key;
      if (focus.terms.size() <= 3) focus.terms.resize(1);
    }
  }
  focus.hedged = std::ranges::any_of(focus.terms, &Term::alternative);
  const auto too_long = [](const Term& term) { return term.end - term.begin > kLongestFocusTerm; };
  if (focus.terms.size() > kMostFocusTerms || std::ranges::any_of(focus.terms, too_long)) {
    focus.terms.clear();
  }
  return focus;
}

}  // namespace dissensus::claims
