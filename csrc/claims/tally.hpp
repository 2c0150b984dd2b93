// The N-of-M rule: which paths state the same claim, and whether that is enough.
#pragma once

#include <optional>

#include "claims/match.hpp"

namespace dissensus::claims {

struct Path {
  std::string_view text;
  std::optional<std::string_view> answer;  // given apart from the text, which it overrides
};

using Pair = std::pair<std::size_t, std::size_t>;

struct Panel {
  std::string_view question;
  std::vector<Path> paths;
  std::size_t quorum = 0;
  std::vector<Pair> merges;  // pairs that a second opinion found equivalent
};

struct Reading {
  std::string claim;  // empty if there is none
  std::optional<double> confidence;
  Reason reason;  // why it is not in the first group
};

// Two claims that the rules could neither match nor tell apart.
struct Doubt {
  Pair paths;
  bool is_formula;
  std::string first, second;
};

struct Tally {
  std::vector<Reading> readings;
  std::vector<std::vector<std::size_t>> groups;  // largest first; each starts with its claimant
  bool contested = false;                        // another claim reaches the quorum too
  std::vector<Doubt> doubts;
};

// The doubts that are worth listing, because there is a judge to take them to.
struct Judges {
  bool wording, formulas;
};

Tally tally(const Panel& panel, const Vocabulary& vocabulary, Judges judges);

}  // namespace dissensus::claims
