// Why a path does not state a claim. Only the last two leave room for a second opinion.
#pragma once

#include <cstdint>

namespace dissensus::claims {

// clang-format off
#define DISSENSUS_REASONS(X)                                                \
  X(no_claim,  "gives no answer")                                           \
  X(kind,      "gives another kind of answer")                              \
  X(choice,    "makes another choice")                                      \
  X(negation,  "one denies what the other affirms")                         \
  X(opposite,  "uses a word of opposite meaning")                           \
  X(number,    "gives another number")                                      \
  X(unit,      "gives another unit")                                        \
  X(date,      "gives another date or time")                                \
  X(name,      "gives another name")                                        \
  X(list,      "lists other things")                                        \
  X(roles,     "puts the same words in other roles")                        \
  X(ambiguous, "adds a detail on which it conflicts with another path")     \
  X(formula,   "gives another formula")                                     \
  X(wording,   "says something that the rules cannot match")
// clang-format on

enum class Reason : std::uint8_t {
  agrees,
#define X(name, text) name,
  DISSENSUS_REASONS(X)
#undef X
};

}  // namespace dissensus::claims
