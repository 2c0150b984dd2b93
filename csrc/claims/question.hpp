// What a question asks for, and which words of a reply merely repeat it.
#pragma once

#include "claims/tokens.hpp"

namespace dissensus::claims {

enum class Asks : std::uint8_t {
  nothing,    // no question was given
  statement,  // why, how, or anything that the rules do not recognise
  yes_or_no,
  person,
  place,
  time,
  amount,
  thing,
};

struct Question {
  Question(std::string_view text, const Vocabulary& vocabulary);

  bool mentions(Key key) const;
  bool wants_term() const { return asks >= Asks::person; }
  // Whether the clause turns one of the question's words into its opposite.
  bool is_opposed_by(Tokens clause) const;

  // The reply's tokens, with those that repeat the question marked.
  Passage read(std::string_view reply) const;

  const Vocabulary& vocabulary;
  Asks asks = Asks::nothing;
  DateOrder date_order = DateOrder::unknown;
  bool negated = false;        // "Which is not a mammal?"
  bool is_sum = false;         // it gives figures to work with, so replies end with their result
  bool wants_owner = false;    // "Whose record?"
  bool wants_example = false;  // "Name some metals."
  bool wants_both = false;     // "When did it start and end?"
  Key noun = 0;                // the "capital" of "What is the capital city?"
  std::vector<Key> words;      // sorted
  std::vector<Key> asked;      // the content words of the sentence that asks, in order
  std::vector<std::vector<Key>> options;  // of a multiple choice, A first
};

// The words by which a reply may name an option.
std::vector<Key> option_words(Tokens tokens);

}  // namespace dissensus::claims
