// Clauses that say what to do.
#pragma once

#include "claims/tokens.hpp"

namespace dissensus::claims {

// Whether the word at `i` opens an order: "Switch to Redis", "Triage the calls by phone".
bool opens_order(Tokens clause, std::size_t i);

// The verb of "Drop the index" or "The team should drop it", if the clause is such advice.
const Token* advised_action(Tokens clause);

}  // namespace dissensus::claims
