// The things that a clause mentions.
#pragma once

#include "claims/question.hpp"

namespace dissensus::claims {

struct Term {
  enum class Type : std::uint8_t { name, value, words };

  static constexpr std::size_t kNone = ~std::size_t{0};

  Type type;
  std::size_t begin, end;  // tokens of the clause
  std::size_t list = 0;    // the index of the first term of the list that it is in, or its own
  std::size_t restates =
      kNone;                // the list that it names again, or places: "X (Y)", "X, Y", "X in Y"
  Key link = 0;             // the preposition before it
  int score = 0;            // how much it looks like the answer
  bool given = false;       // it only repeats the question
  bool denied = false;      // "not Paris"
  bool landmark = false;    // "near Paris"
  bool is_owner = false;    // "Edison's"
  bool is_example = false;  // its list does not claim to be whole: "including X and Y"
  bool bracketed = false;
  bool alternative = false;  // joined to the term before it by "or"

  Tokens in(Tokens clause) const { return clause.subspan(begin, end - begin); }
};

using Terms = std::span<const Term>;

std::vector<Term> find_terms(Tokens clause, const Question& question);

// Whether the token denies what follows it. The "Not" of a title does not.
inline bool negates(const Token& token) {
  return token.is(kNegator) && (!token.capital || token.opens || token.upper);
}

inline bool is_verb(const Token& token) { return token.inflected || token.is(kVerb); }

}  // namespace dissensus::claims
