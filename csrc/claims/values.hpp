// Numbers, quantities, dates and times, however they are written.
#pragma once

#include "claims/tokens.hpp"

namespace dissensus::claims {

// Each reader looks at the tokens from `i` and returns where its value ends: `i` if there is none.
std::size_t read_value(Tokens tokens, std::size_t i, const Token& before, DateOrder order,
                       Value& value);
std::size_t read_date(Tokens tokens, std::size_t i, DateOrder order, Value& value);
std::size_t read_time(Tokens tokens, std::size_t i, Value& value);

// The same for values that are equal in every part, once units are converted.
Key key_of(const Value& value);

}  // namespace dissensus::claims
