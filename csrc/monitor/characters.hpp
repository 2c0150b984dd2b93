// Small tools for the rules that look at a turn's characters, because they need what the tokenizer
// drops: punctuation, case, and where a word stands.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "text/text.hpp"

namespace dissensus::monitor {

// Calls `body` with the text as a span of its own character type.
template <class Body>
auto with_characters(Text text, Body body) {
  const auto as = [&]<class Char>(Char) {
    return body(std::span(static_cast<const Char*>(text.data), text.length));
  };
  return text.width == 1   ? as(std::uint8_t{})
         : text.width == 2 ? as(std::uint16_t{})
                           : as(std::uint32_t{});
}

inline Text slice(Text text, std::size_t begin, std::size_t end) {
  return {static_cast<const char*>(text.data) + begin * text.width, end - begin, text.width};
}

constexpr bool is_digit(char32_t c) { return c - '0' < 10; }
constexpr bool is_upper(char32_t c) { return c - 'A' < 26; }
constexpr bool is_letter(char32_t c) { return (c | 0x20) - 'a' < 26; }
constexpr bool is_alphanumeric(char32_t c) { return is_digit(c) || is_letter(c); }
constexpr char32_t to_lower(char32_t c) { return is_upper(c) ? c | 0x20 : c; }

template <char... Set>
constexpr bool is_any(char32_t c) {
  return ((c == Set) || ...);
}

// Whether `text` goes on from `at` with `lower`, in either case.
template <class Char>
bool reads(std::span<const Char> text, std::size_t at, std::string_view lower) {
  if (at + lower.size() > text.size()) return false;
  for (const char32_t c : lower) {
    if (to_lower(text[at++]) != c) return false;
  }
  return true;
}

}  // namespace dissensus::monitor
