#include "claims/terms.hpp"

#include "claims/advice.hpp"
#include "claims/ascii.hpp"

namespace dissensus::claims {
namespace {

using Type = Term::Type;

// The first word of a sentence has a capital whatever it is, as in "Carbon dioxide".
bool starts_name(Tokens clause, std::size_t i) {
  const Token &token = clause[i], &next = at(clause, i + 1);
  const bool starts_phrase = next.is_content() && !next.capital && !next.is_value() &&
                             !next.given && !is_verb(next) && !next.is(kLight | kParticle);
  const bool is_adverb =
      token.inflected && (next.symbol == ',' || next.is(kPreposition)) && token.text.size() > 6;
  return token.is_name() && (!token.opens || token.upper || !(starts_phrase || is_adverb)) &&
         !opens_order(clause, i);
}

// The small words inside a name: "Bank of England", "Vincent van Gogh", "Henry the Eighth".
bool joins_name(const Token& token) {
  return token.is(kParticle) || (token.is(kGrammar & ~kAnd & ~kOr) && token.capital);
}

std::size_t name_end(Tokens clause, std::size_t i) {
  for (++i;; ++i) {
    const Token& token = at(clause, i);
    const bool numbers_it =
        token.is_value() && token.text.size() <= 4 && !token.given;  // Apollo 11
    if (numbers_it && clause[i - 1].is_name() &&
        !(token.text.size() == 4 && at(clause, i + 1).is_content()))
      continue;
    if (token.is(kArticle) && at(clause, i + 1).capital && at(clause, i + 1).is(kOrdinal))
      return i + 2;
    std::size_t next = i;
    while (next < i + 3 &&
           (joins_name(at(clause, next)) || (next > i && at(clause, next).is(kArticle))))
      ++next;
    if (!at(clause, next).is_name()) return i;
    // The "of" of "Wilhelm Röntgen of Germany" only says where he is from.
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
    // "won" is a verb, but not in "the won".
    const bool acts = token.is(kVerb | kParticiple) ||
                      (clause[i - 1].is(kVerb) && !at(clause, i - 2).is(kArticle));
    if (!token.is_content() || token.is_value() || token.capital || token.given != given ||
        token.is(kLight) || acts) {
      return i;
    }
  }
}

// Whether the term could be the next item of a list that `previous` is in.
bool is_alike(Tokens clause, const Term& previous, const Term& term) {
  const Token &a = clause[previous.begin], &b = clause[term.begin];
  if (term.type != previous.type) return term.type == Type::words && a.opens && !is_verb(b);
  // "wrote it and sang it" lists nothing, nor does "in 1599 and first printed".
  return term.type == Type::words ? is_verb(a) || !is_verb(b)
                                  : term.type == Type::name || a.is(kOrdinal) == b.is(kOrdinal);
}

// Finds the lists, "X and Y" or "X, Y or Z", and the terms that only restate the one before.
void link_terms(Tokens clause, std::vector<Term>& terms, Asks asks) {
  std::size_t previous = 0;  // the last term outside brackets
  std::size_t chain = 0;     // the first of the terms that only commas have parted so far
  for (std::size_t n = 1; n < terms.size(); ++n) {
    Term& term = terms[n];
    const std::size_t restated = std::min(terms[previous].restates, terms[previous].list);
    if (term.bracketed) {
      term.restates = restated;
      continue;
    }
    const Tokens gap = clause.subspan(terms[n - 1].end, term.begin - terms[n - 1].end);
    const bool joined = has(gap, kAnd | kOr) || has_symbol(gap, "\n");
    const bool only_joins = std::ranges::all_of(gap, [](const Token& token) {
      return token.is(kAnd | kOr | kArticle | kFiller) || token.among(",\"'\n-*/()");
    });
    const bool alike = is_alike(clause, terms[previous], term);
    const bool is_alias = has(gap, kNaming) && gap.size() <= 5 && has_symbol(gap, ",");
    const bool places_it = asks == Asks::place && term.type == Type::name && !joined &&
                           gap.size() <= 2 && (has_symbol(gap, ",") || term.link == key_of("in"));
    // "called the uvea or uveal tract" gives two names for one thing.
    const bool repeats = term.type == Type::value &&
                         clause[term.begin].key == clause[terms[previous].begin].key &&
                         has(gap, kOr);
    const bool is_other_name =
        repeats || (has(gap, kOr) && only_joins && term.type == Type::words &&
                    has(clause.first(terms[previous].begin)
                            .last(std::min<std::size_t>(terms[previous].begin, 3)),
                        kNaming));
    if (alike && (is_alias || places_it || is_other_name)) term.restates = restated;
    if (!only_joins || !alike || is_other_name || !(joined || has_symbol(gap, ",/"))) {
      chain = n;
    } else if (joined) {
      term.alternative = has(gap, kOr);
      const Tokens lead =
          clause.first(terms[chain].begin).last(std::min<std::size_t>(terms[chain].begin, 3));
      const bool is_example = terms[chain].is_example || has(lead, kExample);
      for (std::size_t k = chain; k <= n; ++k) {
        if (terms[k].bracketed) continue;
        terms[k].list = terms[chain].list, terms[k].is_example = is_example,
        terms[k].restates = Term::kNone;
      }
      chain = n;
    }
    previous = n;
  }
}

// The bracket of "5 (or 6)" holds a second answer, not a remark.
bool hedges(Tokens clause, std::size_t bracket) {
  const Token& other = at(clause, bracket + 2);
  return at(clause, bracket + 1).is(kOr) && other.is_value() &&
         std::ranges::all_of(other.text, is_digit);
}

bool is_given(Tokens words) {
  return std::ranges::any_of(words, &Token::given) && std::ranges::all_of(words, [](auto& word) {
           return word.given || word.is(kGrammar | kTitle);
         });
}

}  // namespace

std::vector<Term> find_terms(Tokens clause, const Question& question) {
  std::vector<Term> terms;
  int depth = 0;
  bool denied = false;
  const Token* link = nullptr;
  for (std::size_t i = 0; i < clause.size();) {
    const Token& token = clause[i];
    const bool numbers_item = token.is_value() && at(clause, i - 1).symbol == '\n' &&
                              at(clause, i + 1).among(".)") && at(clause, i + 2).is_content();
    if (!token.is_content() || numbers_item ||
        (token.is(kLight) && (!token.capital || token.opens))) {
      const bool opens = token.symbol == '(' && !terms.empty() && !hedges(clause, i);
      depth = std::max(0, depth + opens - (token.symbol == ')'));
      if (token.among(",;:()")) denied = false, link = nullptr;
      if (token.is(kCopula)) link = nullptr;  // "the day after is 4 May"
      if (negates(token) && !question.negated) denied = true;
      if (token.is(kPreposition) && !(link && link->is(kComparison))) link = &token;
      ++i;
      continue;
    }
    const Type type = token.is_value()         ? Type::value
                      : starts_name(clause, i) ? Type::name
                                               : Type::words;
    const std::size_t end = type == Type::value  ? i + 1
                            : type == Type::name ? name_end(clause, i)
                                                 : words_end(clause, i);
    terms.push_back({.type = type,
                     .begin = i,
                     .end = end,
                     .list = terms.size(),
                     .link = link ? link->key : 0,
                     .given = is_given(clause.subspan(i, end - i)),
                     .denied = denied,
                     .landmark = link && link->is(kComparison) && !link->given,
                     .is_owner = at(clause, end).is(kPossessive),
                     .bracketed = depth > 0});
    i = end, link = nullptr;
  }
  link_terms(clause, terms, question.asks);
  return terms;
}

}  // namespace dissensus::claims
