// Claims with a fixed form. Each reader returns whether it has settled `claim`.
#pragma once

#include "claims/claim.hpp"
#include "claims/clauses.hpp"

namespace dissensus::claims {

// "B", "(B) Paris", "A and C", or the words of a listed option.
bool read_choice(Tokens reply, const Clause& clause, const Question& question, Claim& claim);
// Exactly the words of a listed option.
bool read_option(Tokens answer, const Question& question, Claim& claim);
bool read_yes_or_no(Tokens reply, const Clause& clause, const Question& question, Claim& claim);
// `tokens` are those of `answer`.
bool read_formula(std::string_view answer, Tokens tokens, Claim& claim);

}  // namespace dissensus::claims
