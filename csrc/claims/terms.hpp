// The things that a clause mentions, and which of them is its answer.
#pragma once

#include "claims/question.hpp"

namespace dissensus::claims {

struct Term {
  enum class Type : std::uint8_t { name, value, words };

  Type type;
  std::size_t begin, end;  // tokens of the clause
  std::size_t list = 0;    // the index of the first term of the list that it is in, or its own
  Key relation = 0;        // the "near" of "near Paris"
  bool given = false;      // it only repeats the question
  bool denied = false;     // "not Paris"
  bool bracketed = false;
  bool alternative = false;  // joined to the term before it by "or"
};

std::vector<Term> find_terms(Tokens clause, const Question& question);

// Whether the term is new, affirmed, and the sort of thing that the question asks for.
bool could_answer(const Term& term, Asks asks);

// Whether the token denies what follows it. The "Not" of a title does not.
inline bool negates(const Token& token) {
  return token.is(kNegator) && (!token.capital || token.opens || token.upper);
}

struct Focus {
  std::vector<Term> terms;  // all of them together are the answer
  std::size_t reach = 0;    // what the clause mentions from this token on is not its answer
  Key place = 0;            // the "Texas" of "Paris, Texas"
  bool bare = false;        // the clause is the answer and nothing else
  bool denied = false;      // it says what the answer is not
  bool hedged = false;      // "Paris or Lyon"
};

// No terms if the answer cannot be told from the rest of the clause.
Focus find_focus(Tokens clause, std::span<const Term> terms, const Question& question,
                 bool is_result);

}  // namespace dissensus::claims
