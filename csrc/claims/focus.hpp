// Which of a clause's terms are its answer.
#pragma once

#include "claims/cues.hpp"

namespace dissensus::claims {

// How many words after a number may say what it counts.
inline constexpr std::size_t kMostCountedWords = 6;

struct Focus {
  std::vector<Term> mentions;
  std::vector<Term> terms;  // together, the answer; none if it cannot be told from the rest
  int score = kNoScore;
  Key place = 0;        // the "Texas" of "Paris, Texas"
  bool bare = false;    // the clause is the answer and nothing else
  bool denied = false;  // it says what the answer is not
};

// `is_result` says that the clause ends a calculation, so a figure is wanted whatever was asked.
Focus find_focus(Tokens clause, const Passage& passage, const Question& question, bool is_result);

}  // namespace dissensus::claims
