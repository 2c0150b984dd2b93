// The one thing that a reply claims.
#pragma once

#include <string>

#include "claims/terms.hpp"

namespace dissensus::claims {

struct Claim {
  enum class Kind : std::uint8_t { none, choice, yes_or_no, expression, terms, statement };

  Claim() = default;
  Claim(Claim&&) = default;  // `clause` points into `passage`, which a copy would leave behind
  Claim& operator=(Claim&&) = default;

  Kind kind = Kind::none;
  std::string text;  // as it is shown
  Key key = 0;       // claims of one kind with equal keys are the same
  Key detail = 0;    // the "Paris" of "Yes, Paris" or "(B) Paris"; two details must not differ

  Passage passage;
  Tokens clause;
  std::vector<Term> terms;
  Focus focus;
};

// `is_answer` says that the text is only the answer, as a log's `answer` field is.
Claim read_claim(std::string_view reply, const Question& question, bool is_answer);

// The readers of claims that have a fixed form. Each returns whether `claim` is now settled.
bool read_choice(Tokens reply, const Question& question, Claim& claim);
bool read_yes_or_no(Tokens reply, const Question& question, Claim& claim);
bool read_expression(std::string_view answer, Tokens tokens, Claim& claim);

// The same for sentences that differ only in ways that cannot change their meaning.
Key statement_key(Tokens sentence);

}  // namespace dissensus::claims
