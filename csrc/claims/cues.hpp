// How much each term of a clause looks like the answer to the question.
#pragma once

#include "claims/terms.hpp"

namespace dissensus::claims {

// From this score up, the grammar has put a term where the answer goes.
inline constexpr int kFirmScore = 3;
// The score of a term that cannot be the answer.
inline constexpr int kNoScore = -100;

void score_terms(Tokens clause, std::span<Term> terms, const Passage& passage,
                 const Question& question);

}  // namespace dissensus::claims
