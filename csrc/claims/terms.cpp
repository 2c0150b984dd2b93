#include "claims/terms.hpp"

namespace dissensus::claims {
namespace {

using Type = Term::Type;

// The first word of a sentence has a capital whatever it is, as in "Carbon dioxide".
bool starts_name(Tokens clause, std::size_t i) {
  const Token &token = clause[i], &next = at(clause, i + 1);
  const bool starts_phrase = next.is_content() && !next.capital && !next.is_value() && !next.given &&
                             !is_verb(next) && !next.is(kLight | kParticle);
  return token.is_name() && (!token.opens || token.upper || !starts_phrase);
}

// The small words inside a name: "Bank of England", "Vincent van Gogh", "Henry the Eighth".
bool joins_name(const Token& token) {
  return token.is(kParticle) || (token.is(kGrammar & ~kAnd & ~kOr) && token.capital);
}

std::size_t name_end(Tokens clause, std::size_t i) {
  for (++i;; ++i) {
    const Token& token = at(clause, i);
    const bool numbers_it = token.is_value() && token.text.size() <= 4 && !token.given;  // Apollo 11
    if (numbers_it && clause[i - 1].is_name()) continue;
    if (token.is(kArticle) && at(clause, i + 1).capital && at(clause, i + 1).is(kOrdinal)) return i + 2;
    std::size_t next = i;
    while (next < i + 3 && (joins_name(at(clause, next)) || (next > i && at(clause, next).is(kArticle)))) ++next;
    if (!at(clause, next).is_name()) return i;
    // The "of" of "Wilhelm Röntgen of Germany" only says where he is from.
    const bool is_origin = token.is(kPreposition) && !token.capital &&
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
    const bool acts = token.is(kVerb | kParticiple) || (clause[i - 1].is(kVerb) && !at(clause, i - 2).is(kArticle));
    if (!token.is_content() || token.is_value() || token.capital || token.given != given || token.is(kLight) || acts) {
      return i;
    }
  }
}

// Numbers the lists: "X and Y", "X, Y or Z".
void link_lists(Tokens clause, std::vector<Term>& terms) {
  std::size_t chain = 0;  // the first of the terms that only commas have parted so far
  for (std::size_t n = 1; n < terms.size(); ++n) {
    Term &term = terms[n], &previous = terms[n - 1];
    const Tokens gap = clause.subspan(previous.end, term.begin - previous.end);
    const bool joined = has(gap, kAnd | kOr);
    const bool only_joins = std::ranges::all_of(gap, [](const Token& token) {
      return token.is(kAnd | kOr | kArticle | kFiller) || token.among(",\"'\n-*/");
    });
    const bool alike = term.type == previous.type || (previous.begin == 0 && term.type == Type::words);
    // "X wrote it and sang it" lists nothing, nor does "in 1599 and first printed".
    const bool new_clause = term.type == Type::words ? is_verb(clause[term.begin]) && !is_verb(clause[previous.begin])
                                                     : term.type == Type::value && clause[term.begin].is(kOrdinal) != clause[previous.begin].is(kOrdinal);
    if (!only_joins || !alike || new_clause || !(joined || has_symbol(gap, ",\n/"))) {
      chain = n;
    } else if (joined) {
      term.alternative = has(gap, kOr);
      for (std::size_t k = chain + 1; k <= n; ++k) terms[k].list = terms[chain].list;
      chain = n;
    }
  }
}

bool is_given(Tokens words) {
  return std::ranges::any_of(words, &Token::given) &&
         std::ranges::all_of(words, [](auto& word) { return word.given || word.is(kGrammar | kTitle); });
}

}  // namespace

std::vector<Term> find_terms(Tokens clause, const Question& question) {
  std::vector<Term> terms;
  int depth = 0;
  bool denied = false;
  const Token* link = nullptr;
  for (std::size_t i = 0; i < clause.size();) {
    const Token& token = clause[i];
    if (!token.is_content() || (token.is(kLight) && (!token.capital || token.opens))) {
      depth = std::max(0, depth + (token.symbol == '(' && !terms.empty()) - (token.symbol == ')'));
      if (token.among(",;:()")) denied = false, link = nullptr;
      if (negates(token) && !question.negated) denied = true;
      if (token.is(kPreposition) && !(link && link->is(kComparison))) link = &token;
      ++i;
      continue;
    }
    const Type type = token.is_value() ? Type::value : starts_name(clause, i) ? Type::name : Type::words;
    const std::size_t end = type == Type::value ? i + 1 : type == Type::name ? name_end(clause, i) : words_end(clause, i);
    terms.push_back({.type = type, .begin = i, .end = end, .list = terms.size(),
                     .link = link ? link->key : 0,
                     .given = is_given(clause.subspan(i, end - i)),
                     .denied = denied,
                     .landmark = link && link->is(kComparison) && !link->given,
                     .bracketed = depth > 0});
    i = end, link = nullptr;
  }
  link_lists(clause, terms);
  return terms;
}

}  // namespace dissensus::claims
