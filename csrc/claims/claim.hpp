// The one thing that a reply claims.
#pragma once

#include <string>

#include "claims/focus.hpp"

namespace dissensus::claims {

struct Claim {
  enum class Kind : std::uint8_t { none, choice, yes_or_no, formula, terms, statement };

  Claim() = default;
  Claim(Claim&&) = default;  // `clause` points into `passage`, which a copy would leave behind
  Claim& operator=(Claim&&) = default;

  bool is_in_words() const { return kind == Kind::terms || kind == Kind::statement; }

  Kind kind = Kind::none;
  std::string text;  // as it is shown
  Key key = 0;       // claims of one kind with equal keys are the same
  Key detail = 0;    // the "Paris" of "Yes, Paris" or "(B) Paris"; two details must not differ

  Passage passage;
  Tokens clause;
  Focus focus;
};

// `is_answer` says that the text is only the answer, as a log's `answer` field is.
Claim read_claim(std::string_view reply, const Question& question, bool is_answer);

}  // namespace dissensus::claims
