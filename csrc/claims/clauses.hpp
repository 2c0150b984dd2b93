// Which part of a reply gives its answer.
#pragma once

#include "claims/question.hpp"

namespace dissensus::claims {

struct Clause {
  Tokens tokens;           // none if the reply gives no answer
  Tokens sentence;         // the whole sentence that they are in
  bool is_result = false;  // it ends a calculation
};

// `is_stated` says that the tokens follow a marker such as "the answer is".
Clause answering_clause(Tokens tokens, const Question& question, bool is_stated);

}  // namespace dissensus::claims
