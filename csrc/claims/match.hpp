// Whether one reply states what another claims.
#pragma once

#include "claims/claim.hpp"

namespace dissensus::claims {

// Why it does not. Only `wording` and `expression` leave room for a second opinion.
// clang-format off
#define DISSENSUS_REASONS(X)                                  \
  X(no_claim,   "gives no answer")                            \
  X(choice,     "makes another choice")                       \
  X(negation,   "one denies what the other affirms")          \
  X(opposite,   "uses a word of opposite meaning")            \
  X(number,     "gives another number")                       \
  X(unit,       "gives another unit")                         \
  X(date,       "gives another date or time")                 \
  X(name,       "gives another name")                         \
  X(list,       "lists other things")                         \
  X(roles,      "puts the same words in other roles")         \
  X(ambiguous,  "is more specific, and in conflict with another path that is") \
  X(expression, "gives another expression")                   \
  X(wording,    "says something that the rules cannot match")
// clang-format on

enum class Reason : std::uint8_t {
  agrees,
#define X(name, text) name,
  DISSENSUS_REASONS(X)
#undef X
};

struct Match {
  Reason reason = Reason::agrees;
  // What the path adds, as "Janet Jackson" does to "Jackson". Paths that add different things
  // may not mean the same.
  Key refinement = 0;
};

// A path may say more than the claim, so the order matters.
Match supports(const Claim& path, const Claim& claim, const Question& question);

// A closer look at a mismatch, which is too slow to take for every pair.
Reason explain(Reason reason, const Claim& path, const Claim& claim, const Question& question);

bool are_opposed(Tokens a, Tokens b, const Vocabulary& vocabulary);
Reason why_statements_differ(Tokens a, Tokens b, const Vocabulary& vocabulary);

}  // namespace dissensus::claims
