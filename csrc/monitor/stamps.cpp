#include "monitor/stamps.hpp"

#include <algorithm>

#include "monitor/characters.hpp"

namespace dissensus::monitor {
namespace {

// The last eight letters of a word, in lower case. Zero stands for no word.
struct Name {
  std::uint64_t letters = 0;

  constexpr Name() = default;
  template <size_t Size>
  consteval Name(const char (&word)[Size]) {
    for (size_t i = 0; i + 1 < Size; ++i) add(word[i]);
  }
  constexpr void add(char32_t letter) { letters = letters << 8 | letter | 0x20; }
  bool operator==(const Name&) const = default;

  bool in(std::span<const Name> names) const { return std::ranges::count(names, *this); }
};

constexpr Name kCounters[] = {"attempt", "attempts",  "retry",   "retries", "poll",
                              "nonce",   "timestamp", "intento", "versuch", "tentative"};
constexpr Name kTraces[] = {"request", "req", "trace", "span", "correlation", "poll", "call"};
constexpr Name kCountdowns[] = {"eta", "remaining", "left"};
constexpr Name kTimers[] = {"elapsed", "ago", "took", "uptime", "waited"};
constexpr Name kDurations[] = {"time", "duration", "latency", "age", "ms", "s", "sec", "seconds"};
constexpr Name kMoments[] = {"",   "time",    "ts",      "now",  "at",       "epoch",
                             "of", "updated", "checked", "seen", "heartbeat"};

// A run of letters and digits, with the joints that ids, dates and times have inside them.
template <class Char>
class Token {
 public:
  // The token around text[at], which starts no earlier than `floor`.
  Token(std::span<const Char> text, size_t at, size_t floor) : begin(at), end(at), text_(text) {
    while (begin > floor && is_inside(begin - 1)) --begin;
    while (end < text.size() && is_inside(end)) ++end;
  }

  bool is_stamp(Kind kind) const {
    size_t at = begin;
    while (at > 0 && begin - at < 6 && is_gap(text_[at - 1])) --at;
    const Name key = name_before(at);
    if (at > 0 && is_any<'_', '-', ' '>(text_[at - 1])) --at;
    const Name qualifier = name_before(at);

    if (key.in(kCounters)) return true;
    if (kind == Kind::kToolCall) return false;
    const bool result = kind == Kind::kToolResult;
    if (key == "trace" || (key == "id" && (result || qualifier.in(kTraces)))) return true;
    if (reads(text_, begin, "req_") || reads(text_, begin, "req-")) return true;

    at = begin;
    while (at < end && (is_digit(text_[at]) || text_[at] == '.')) ++at;
    const size_t figures = at - begin;
    const Name unit = figures ? name_after(at) : Name{};
    at = end;
    const Name next = name_after(at), after_next = name_after(at);
    const auto near = [&](std::span<const Name> names) {
      return key.in(names) || qualifier.in(names) || next.in(names) || after_next.in(names);
    };
    if (near(kCountdowns)) return false;
    if (key.in(kTimers) || next.in(kTimers)) return true;
    if (key.in(kDurations) && qualifier.in(kTimers)) return true;
    if (after_next == "ago" || after_next == "elapsed") return true;

    const auto colons = std::count(&text_[begin], text_.data() + end, ':');
    const bool epoch = figures >= 10 && text_[begin] == '1';
    if (colons >= 2 || (epoch && key.in(kMoments))) return true;
    // "Booked at 10:30" is news, and "as of 10:30" is not.
    const bool checked = qualifier == "checked" || qualifier == "updated";
    if (colons && (result || checked || (key != "at" && key.in(kMoments)))) return true;
    return result && (key.in(kDurations) || unit.in(kDurations) || is_hexadecimal());
  }

  size_t begin, end;

 private:
  static bool is_gap(char32_t c) { return is_any<' ', '"', '\'', '\\', ':', '=', '#', '('>(c); }

  bool is_inside(size_t at) const {
    const char32_t c = text_[at];
    if (is_alphanumeric(c)) return true;
    if (at == 0 || at + 1 == text_.size()) return false;
    const char32_t left = text_[at - 1], right = text_[at + 1];
    if (is_any<'-', '_', '.'>(c)) return is_alphanumeric(left) && is_alphanumeric(right);
    return is_any<':', '+'>(c) && is_digit(left) && is_digit(right);
  }

  bool is_hexadecimal() const {
    const auto token = text_.subspan(begin, end - begin);
    const auto fits = [](char32_t c) { return is_digit(c) || to_lower(c) - 'a' < 6 || c == '-'; };
    return token.size() >= 8 && std::ranges::all_of(token, fits) &&
           std::ranges::any_of(token, is_letter);
  }

  // The word that ends at `at`, which moves to its start. "requestId" is two words.
  Name name_before(size_t& at) const {
    const size_t stop = at;
    while (at > 0 && is_letter(text_[at - 1])) {
      --at;
      if (at > 0 && is_upper(text_[at]) && !is_upper(text_[at - 1])) break;
    }
    Name name;
    for (size_t i = at; i < stop; ++i) name.add(text_[i]);
    return name;
  }

  // The word at `at` or one space on. `at` moves to its end.
  Name name_after(size_t& at) const {
    if (at < text_.size() && text_[at] == ' ') ++at;
    Name name;
    while (at < text_.size() && is_letter(text_[at])) name.add(text_[at++]);
    return name;
  }

  std::span<const Char> text_;
};

// Where the next token that may be a stamp is: one with a digit, or the value of a key like "id".
template <class Char>
size_t next_candidate(std::span<const Char> text, size_t at) {
  for (; at < text.size(); ++at) {
    if (static_cast<Char>(text[at] - '0') > '=' - '0') [[likely]]
      continue;
    if (is_digit(text[at])) break;
    const size_t key_end = at - (at > 0 && text[at - 1] == '"');
    if (!is_any<':', '='>(text[at]) || key_end < 2 || !reads(text, key_end - 2, "id")) continue;
    size_t value = at + 1;
    while (value < text.size() && is_any<' ', '"'>(text[value])) ++value;
    if (value < text.size() && is_letter(text[value])) return value;
  }
  return at;
}

}  // namespace

void cut_stamps(Text text, Kind kind, std::vector<Text>& pieces) {
  pieces.clear();
  size_t kept = 0;
  with_characters(text, [&](auto characters) {
    for (size_t done = 0, at; (at = next_candidate(characters, done)) < text.length;) {
      const Token token(characters, at, done);
      done = token.end;
      if (!token.is_stamp(kind)) continue;
      pieces.push_back(slice(text, kept, token.begin));
      kept = token.end;
    }
  });
  pieces.push_back(slice(text, kept, text.length));
}

}  // namespace dissensus::monitor
