#include "monitor/surface.hpp"

#include <algorithm>

#include "monitor/characters.hpp"

namespace dissensus::monitor {
namespace {

using std::uint64_t;

uint64_t stir(uint64_t hash, uint64_t low, uint64_t high) {
  const __uint128_t product =
      static_cast<__uint128_t>(hash ^ low ^ 0xa0761d6478bd642f) * (high ^ 0xe7037ed1a0b428db);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

template <class Unit>
uint64_t absorb(uint64_t hash, std::span<const Unit> units) {
  const auto pair = [&](size_t i) { return uint64_t{units[i]} << 32 | units[i + 1]; };
  size_t i = 0;
  for (; i + 4 <= units.size(); i += 4) hash = stir(hash, pair(i), pair(i + 2));
  for (; i < units.size(); ++i) hash = stir(hash, units[i], 0);
  return stir(hash, units.size(), 1);
}

template <class Char>
size_t find_fence(std::span<const Char> text, size_t at) {
  while (at < text.size() && !(text[at] == '`' && reads(text, at, "```"))) ++at;
  return at;
}

struct Punctuation {
  size_t syntax = 0, backticks = 0;
};

// Counted without a branch, in stretches that byte lanes can hold, so that it vectorises.
template <class Char>
Punctuation count_punctuation(std::span<const Char> text) {
  Punctuation total;
  for (size_t first = 0; first + 1 < text.size(); first += 240) {
    std::uint8_t syntax = 0, backticks = 0;
    const size_t stop = std::min(first + 240, text.size() - 1);
    for (size_t i = first; i < stop; ++i) {
      const Char c = text[i], next = text[i + 1];
      // A rule of "====" is no assignment, and a bracket after a space is prose.
      syntax += (c == '{') | (c == '[') | (c == ';') | ((c == '=') & (next != '=')) |
                ((next == '(') & (c != ' ')) | ((c == '\n') & (next == ' '));
      backticks += c == '`';
    }
    total.syntax += syntax;
    total.backticks += backticks;
  }
  return total;
}

}  // namespace

uint64_t fingerprint(std::span<const Text> pieces) {
  uint64_t hash = 0;
  for (const Text piece : pieces) {
    hash = with_characters(piece, [&](auto characters) { return absorb(hash, characters); });
  }
  return hash;
}

uint64_t fingerprint(std::span<const Word> words) { return absorb(1, words); }

void find_code(Text text, std::vector<Text>& blocks) {
  // Prose has under one such mark in a hundred characters, and code has over five.
  constexpr size_t kCharactersPerMark = 33;
  blocks.clear();
  with_characters(text, [&](auto characters) {
    const auto [syntax, backticks] = count_punctuation(characters);
    for (size_t at = 0; backticks >= 5;) {
      const size_t begin = find_fence(characters, at) + 3, end = find_fence(characters, begin);
      if (end >= text.length) break;
      blocks.push_back(slice(text, begin, end));
      at = end + 3;
    }
    if (blocks.empty() && syntax * kCharactersPerMark > text.length) blocks.push_back(text);
  });
}

bool reports_failure(Text text) {
  static constexpr std::string_view kSigns[] = {
      "error",     "exception", "traceback",   "fail",      "fatal",     "denied",
      "refused",   "invalid",   "timeout",     "timed out", "not found", "no such",
      "forbidden", "unauthori", "unavailable", "too many",  "rate limit"};
  // As in `"error": null` and "failed=0".
  static constexpr std::string_view kDenials[] = {"null", "none", "false", "0", "[]", ",", "}"};
  return with_characters(slice(text, 0, std::min<size_t>(text.length, 400)), [](auto characters) {
    const auto any_at = [&](size_t at, std::span<const std::string_view> words) {
      return std::ranges::any_of(words, [&](auto word) { return reads(characters, at, word); });
    };
    for (size_t at = 0; at < characters.size(); ++at) {
      if (!any_at(at, kSigns)) continue;
      size_t word_end = at;
      while (word_end < characters.size() && is_letter(characters[word_end])) ++word_end;
      size_t value = word_end;
      bool is_key = false;
      for (; value < characters.size() && is_any<'"', ':', '=', ' '>(characters[value]); ++value) {
        is_key |= is_any<':', '='>(characters[value]);
      }
      if (!is_key || !any_at(value, kDenials)) return true;
    }
    return false;
  });
}

bool ends_on_question(Text text) {
  const Text ending = slice(text, text.length - std::min<size_t>(text.length, 48), text.length);
  return with_characters(ending, [](auto characters) {
    return std::ranges::any_of(characters, [](char32_t c) { return c == '?' || c == U'？'; });
  });
}

bool is_handoff_call(Text text) {
  static constexpr std::string_view kNames[] = {"transfer_to_", "transfer_back", "handoff",
                                                "hand_off", "delegate"};
  return with_characters(text, [](auto characters) {
    return std::ranges::any_of(kNames, [&](auto name) { return reads(characters, 0, name); });
  });
}

}  // namespace dissensus::monitor
