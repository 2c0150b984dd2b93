// Text as a row of words, symbols and values, with the markup gone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "claims/vocabulary.hpp"

namespace dissensus::claims {

struct Value {
  enum class Kind : std::uint8_t { number, date, time };

  Kind kind = Kind::number;
  Exact amount;  // as written; for a time, seconds since midnight
  Exact upper;   // valid for a range
  Unit unit;
  Key bound = 0;                     // "at least"
  int year = 0, month = 0, day = 0;  // 0 where not given; a number such as 1901 has a year too
  bool unordered = false;            // 03/04/2020: month and day may be the other way round
};

// Whether it says when, not how long or how many.
inline bool is_moment(const Value& value) {
  return value.kind != Value::Kind::number || value.year ||
         value.unit.dimension == key_of("century") || value.unit.dimension == key_of("decade") ||
         value.unit.dimension == key_of("bc") || value.unit.dimension == key_of("ad") ||
         (value.upper.valid() && value.amount.integer() >= 1000);
}

struct Token {
  enum class Shape : std::uint8_t { word, digits, symbol, value };

  Key key = 0;          // the same for inflections, synonyms and equal values
  Key spelling = 0;     // the same only up to case and accents
  Key unfootnoted = 0;  // for "Vienna2.", the key of "Vienna"
  Roles roles = 0;
  const Entry* entry = nullptr;
  std::string_view text;
  std::int32_t value = -1;  // index in Passage::values
  Shape shape = Shape::word;
  char symbol = 0;  // an ASCII symbol, or the one that another stands for
  char letter = 0;  // for a word of one letter, that letter in lower case
  bool capital = false;
  bool upper = false;   // two or more capitals and no small letter
  bool glued = false;   // no space before it
  bool dotted = false;  // an initial or abbreviation, whose full stop is gone
  bool bold = false;
  bool opens = false;      // first word of a sentence, so its capital says nothing
  bool inflected = false;  // ends in -ed, -ing or -ly
  bool given = false;      // the question has it too

  bool is(Roles any) const { return roles & any; }
  bool is_value() const { return shape == Shape::value; }
  bool is_symbol() const { return shape == Shape::symbol; }
  bool is_content() const { return !is_symbol() && !is(kGrammar); }
  bool is_name() const { return capital && shape == Shape::word && !is(kGrammar); }
  // Case alone tells "CO" from "Co", and accents "año" from "ano". In a name they are often lost.
  bool is_literal() const {
    if (shape != Shape::word || (entry && entry->synonym)) return false;
    if (capital) return text.size() == 2 || (text.back() >= '0' && text.back() <= '9');
    return std::ranges::any_of(text, [](unsigned char byte) {
      return (byte >= 0xC3 && byte <= 0xC9) || byte == 0xE1;  // the accented Latin letters
    });
  }
  bool among(std::string_view symbols) const {
    return symbol && symbols.find(symbol) != symbols.npos;
  }
};

using Tokens = std::span<const Token>;

// The token at `index`, or a blank symbol off either end, so that rules need no bounds checks.
inline const Token& at(Tokens tokens, std::size_t index) {
  static constexpr Token kNothing{.text = {}, .shape = Token::Shape::symbol};
  return index < tokens.size() ? tokens[index] : kNothing;
}

inline bool has(Tokens tokens, Roles any) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(any); });
}

inline bool has_symbol(Tokens tokens, std::string_view symbols) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.among(symbols); });
}

inline bool has_key(Tokens tokens, Key key) {
  return std::ranges::find(tokens, key, &Token::key) != tokens.end();
}

inline std::string_view text_of(const Token& first, const Token& last) {
  return {first.text.data(), last.text.data() + last.text.size()};
}

// Which of 03/04/2020's first two numbers is the month, if the question says.
enum class DateOrder : std::uint8_t { unknown, month_first, day_first };

struct Passage {
  const Value& value_of(const Token& token) const {
    return values[static_cast<std::size_t>(token.value)];
  }

  std::vector<Token> tokens;
  std::vector<Value> values;
};

// Words, runs of digits and symbols, without their meanings. The text must be valid UTF-8.
std::vector<Token> scan(std::string_view text, const Vocabulary& vocabulary);

// As `scan`, with each listed phrase and each value as one token, and roles filled in.
Passage read_passage(std::string_view text, const Vocabulary& vocabulary, DateOrder order);

}  // namespace dissensus::claims
