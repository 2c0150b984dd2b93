// Whether one reply states what another claims.
#pragma once

#include "claims/claim.hpp"
#include "claims/reasons.hpp"

namespace dissensus::claims {

struct Match {
  Reason reason = Reason::agrees;
  // What the path adds, as "Janet Jackson" does to "Jackson". Paths that add different things
  // may not mean the same.
  Key refinement = 0;

  explicit operator bool() const { return reason == Reason::agrees; }
};

// A path may say more than the claim, so the order matters.
Match supports(const Claim& path, const Claim& claim, const Question& question);

// Whether `mention`, of the path, is `term`, of the claim.
Match match_term(const Claim& path, const Term& mention, const Claim& claim, const Term& term,
                 Asks asks);

// A closer look at a mismatch, which is too slow to take for every pair.
Reason explain(Reason reason, const Claim& path, const Claim& claim, const Question& question);

}  // namespace dissensus::claims
