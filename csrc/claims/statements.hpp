// Whole sentences: a normal form to find the equal ones, and why the others differ.
#pragma once

#include "claims/reasons.hpp"
#include "claims/tokens.hpp"

namespace dissensus::claims {

// The same for sentences that differ only in ways that cannot change their meaning.
Key statement_key(Tokens sentence);

// Whether one has a word and the other its opposite.
bool are_opposed(Tokens a, Tokens b, const Vocabulary& vocabulary);

// `wording` if nothing shows that they mean different things.
Reason why_statements_differ(Tokens a, Tokens b, const Vocabulary& vocabulary);

}  // namespace dissensus::claims
