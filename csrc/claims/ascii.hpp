// Byte tests that no locale can change.
#pragma once

#include <algorithm>
#include <string_view>

namespace dissensus::claims {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alpha(char c) { return is_upper(c) || is_lower(c); }
constexpr bool is_alnum(char c) { return is_alpha(c) || is_digit(c); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c + 32) : c; }

inline constexpr std::string_view kSpace = " \t\r\n";

// The byte at `index`, or NUL off either end.
constexpr char byte_at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : '\0';
}

constexpr std::string_view trim_left(std::string_view text, std::string_view bytes = kSpace) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

constexpr std::string_view trim_right(std::string_view text, std::string_view bytes = kSpace) {
  return text.substr(0, text.find_last_not_of(bytes) + 1);
}

constexpr std::string_view trim(std::string_view text, std::string_view bytes = kSpace) {
  return trim_right(trim_left(text, bytes), bytes);
}

// Whether `text`, in any case, starts with `lower`.
constexpr bool starts_with(std::string_view text, std::string_view lower) {
  return text.size() >= lower.size() && std::equal(lower.begin(), lower.end(), text.begin(),
                                                   [](char a, char b) { return a == to_lower(b); });
}

}  // namespace dissensus::claims
