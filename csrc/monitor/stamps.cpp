#include "monitor/stamps.hpp"

#include <algorithm>
#include <bit>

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

constexpr Name kCounters[] = {"attempt", "attempts", "retry",    "retries", "try",
                              "tries",   "poll",     "polls",    "nonce",   "timestamp",
                              "intento", "versuch",  "tentative"};
constexpr Name kPauses[] = {"sleep", "seconds"};
constexpr Name kTurns[] = {"turn", "round", "message", "iteration", "handoff",
                           "hop",  "step",  "plan",    "version"};
constexpr Name kTraces[] = {"request", "req", "trace", "span", "correlation", "poll", "call"};
constexpr Name kCountdowns[] = {"eta", "remaining", "left", "estimated"};
constexpr Name kTimers[] = {"elapsed", "ago", "took", "uptime", "waited"};
constexpr Name kUnits[] = {"ms",  "s",    "sec",    "secs",    "second", "seconds", "m",
                           "min", "mins", "minute", "minutes", "am",     "pm"};
constexpr Name kMonths[] = {"jan", "feb", "mar", "apr", "may", "jun",
                            "jul", "aug", "sep", "oct", "nov", "dec"};
constexpr Name kSizes[] = {"bytes", "size"};
// In a status, these introduce noise. The second list has everyday words, so it needs ":" or "=".
constexpr Name kNoise[] = {"id",   "uuid", "rid",      "pid",     "txn",  "ref",
                           "etag", "seq",  "incident", "check",   "tick", "heartbeat",
                           "ts",   "time", "duration", "latency", "age",  "ms"};
constexpr Name kAssignedNoise[] = {"t",     "at",      "now",   "date",
                                   "clock", "updated", "token", "session"};

// A run of letters and digits, with the joints that ids, dates and times have inside them.
template <class Char>
class Token {
 public:
  // The token around text[at], which starts no earlier than `floor`.
  Token(std::span<const Char> text, size_t at, size_t floor) : begin(at), end(at), text_(text) {
    while (begin > floor && is_inside(begin - 1)) --begin;
    while (end < text.size() && is_inside(end)) ++end;
  }

  bool is_stamp(Reach reach) const {
    if (reads(text_, end, "%")) return false;
    size_t at = begin;
    while (at > 0 && begin - at < 6 && is_gap(text_[at - 1])) --at;
    const bool assigned = std::any_of(&text_[at], &text_[begin], is_any<':', '='>);
    Name key = name_before(at);
    const Name prefix = own_prefix();
    // In "retry 17" the word is the tool's name, and the number is its item.
    if (reach == Reach::kCall) {
      return (assigned && key.in(kCounters)) || key.in(kPauses) || prefix == "call" ||
             prefix == "toolu";
    }
    const bool bracketed = key == Name{} && begin && is_any<'(', '['>(text_[begin - 1]);
    Name qualifier = next_name_before(at);
    if (key == "count" || key == "number") key = qualifier, qualifier = next_name_before(at);
    if (key.in(kCounters) || key == "trace" || (key == "id" && qualifier.in(kTraces))) return true;

    at = begin;
    while (at < end && (is_digit(text_[at]) || text_[at] == '.')) ++at;
    const bool duration = at > begin && name_after(at).in(kUnits);
    if (!duration || at < end) at = end;
    const Name next = name_after(at);
    if (key.in(kCountdowns) || qualifier.in(kCountdowns) || next.in(kCountdowns)) return false;
    // As in "9s to go", "ready in 9s", "9s of video" and "9s/60s".
    const bool amount = next == "to" || next == "of" || (key == "in" && qualifier == "ready") ||
                        reads(text_, end, "/");
    if (duration && amount) return false;
    if (key.in(kTimers) || (duration && next.in(kTimers))) return true;
    if (qualifier.in(kTimers) && (key.in(kUnits) || key == "time")) return true;

    const auto colons = std::count(&text_[begin], text_.data() + end, ':');
    const bool size = key.in(kSizes) || qualifier.in(kSizes) || next.in(kSizes);
    const bool before_clock = reads(text_, end, " ") && reads(text_, end + 3, ":");
    if (colons >= 2 || (before_clock && is_date()) || (is_epoch() && !size)) return true;
    if (reach == Reach::kStatus) {
      const auto is_noise = [](Name name) { return name.in(kNoise) || name.in(kTraces); };
      return colons || duration || is_date() || is_opaque() || is_noise(key) || is_noise(prefix) ||
             (assigned && key.in(kAssignedNoise)) || next == "attempt" || key.in(kMonths) ||
             next.in(kMonths);
    }
    if (reach == Reach::kChat && (key.in(kTurns) || bracketed) && is_label()) return true;
    // "Booked at 10:30" is news, and "as of 10:30" is not.
    return colons && (key == "of" || qualifier == "checked" || (begin && text_[begin - 1] == '['));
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
    if (!is_digit(left) || !is_digit(right)) return false;
    // Python's logs put a comma before the milliseconds.
    return is_any<':', '+'>(c) ||
           (c == ',' && at >= 3 && text_[at - 3] == ':' && is_digit(text_[at - 2]));
  }

  // Seconds or milliseconds since 1970, between the years 2020 and 2033.
  bool is_epoch() const {
    size_t digits = 0;
    while (begin + digits < end && is_digit(text_[begin + digits])) ++digits;
    return (digits == 10 || digits == 13) && text_[begin] == '1' && text_[begin + 1] >= '6';
  }

  // As in "2025-03-09", or "20250309_140700".
  bool is_date() const {
    const auto digits = std::count_if(&text_[begin], text_.data() + end, is_digit);
    return reads(text_, begin, "20") && (digits == 14 || (digits == 8 && text_[begin + 4] == '-'));
  }

  // As in "Round 3:" and "(turn 3)", unlike in "I will run step 3".
  bool is_label() const { return end < text_.size() && is_any<':', ')', ']'>(text_[end]); }

  // The "req" of "req-17".
  Name own_prefix() const {
    size_t at = begin;
    const Name name = name_after(at);
    return at < end && is_any<'-', '_'>(text_[at]) ? name : Name{};
  }

  // Made up by a machine: hexadecimal, or with letters and digits mixed, unlike in "file12".
  bool is_opaque() const {
    bool hexadecimal = end - begin >= 8, lettered = false;
    size_t turns = 0, most_turns = 0;
    for (size_t at = begin; at < end; ++at) {
      const char32_t c = text_[at], left = at > begin ? text_[at - 1] : ' ';
      hexadecimal &= is_digit(c) || to_lower(c) - 'a' < 6 || c == '-';
      lettered |= is_letter(c);
      turns = is_alphanumeric(c) ? turns + (is_digit(c) ? is_letter(left) : is_digit(left)) : 0;
      most_turns = std::max(most_turns, turns);
    }
    return (hexadecimal && lettered) || (end - begin >= 6 && most_turns >= 2);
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

  // The word before the one that starts at `at`.
  Name next_name_before(size_t& at) const {
    if (at > 0 && is_any<'_', '-', ' '>(text_[at - 1])) --at;
    return name_before(at);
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

// Whether `c` is a digit, or may close a key like "id". It has no branch, so that it vectorises.
template <class Char>
bool is_cue(Char second_last, Char last, Char c) {
  const bool after_d = ((last | 0x20) == 'd') | ((last == '"') & ((second_last | 0x20) == 'd'));
  return (static_cast<Char>(c - '0') < 10) | (((c == ':') | (c == '=')) & after_d);
}

template <class Char>
size_t next_cue(std::span<const Char> text, size_t at) {
  constexpr size_t kBlock = 32;
  for (; at < text.size(); ++at) {
    for (; at >= 2 && at + kBlock < text.size(); at += kBlock) {
      std::uint8_t cues[kBlock];
      const Char* c = &text[at - 2];
      for (size_t i = 0; i < kBlock; ++i) cues[i] = is_cue(c[i], c[i + 1], c[i + 2]);
      for (size_t skipped = 0;
           const auto eight : std::bit_cast<std::array<std::uint64_t, kBlock / 8>>(cues)) {
        if (eight) return at + skipped + std::countr_zero(eight) / 8;
        skipped += 8;
      }
    }
    if (at >= 2 ? is_cue(text[at - 2], text[at - 1], text[at]) : is_digit(text[at])) break;
  }
  return at;
}

// Where the next token that may be a stamp is: one with a digit, or the value of a key like "id".
template <class Char>
size_t next_candidate(std::span<const Char> text, size_t at) {
  for (; (at = next_cue(text, at)) < text.size() && !is_digit(text[at]); ++at) {
    const size_t key_end = at - (text[at - 1] == '"');
    if (key_end < 2 || !reads(text, key_end - 2, "id")) continue;
    size_t value = at + 1;
    while (value < text.size() && is_any<' ', '"'>(text[value])) ++value;
    if (value < text.size() && is_letter(text[value])) return value;
  }
  return at;
}

}  // namespace

void cut_stamps(Text text, Reach reach, std::vector<Text>& pieces) {
  pieces.clear();
  size_t kept = 0;
  with_characters(text, [&](auto characters) {
    for (size_t done = 0, at; (at = next_candidate(characters, done)) < text.length;) {
      const Token token(characters, at, done);
      done = token.end;
      if (!token.is_stamp(reach)) continue;
      pieces.push_back(slice(text, kept, token.begin));
      kept = token.end;
    }
  });
  pieces.push_back(slice(text, kept, text.length));
}

}  // namespace dissensus::monitor
