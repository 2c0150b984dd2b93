// Which part of a reply gives its answer.
#pragma once

#include "claims/question.hpp"

namespace dissensus::claims {

struct Clause {
  Tokens tokens;           // none if the reply gives no answer
  bool concludes = false;  // it follows "so"
  bool is_result = false;  // it ends a calculation
};

// `tokens` are part of `passage`. `is_stated` says that they follow a marker such as "Answer:".
Clause answering_clause(Tokens tokens, const Passage& passage, const Question& question,
                        bool is_stated);

}  // namespace dissensus::claims
