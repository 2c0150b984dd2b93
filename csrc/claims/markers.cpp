#include "claims/markers.hpp"

#include <cstdint>
#include <cstring>
#include <span>

#include "claims/ascii.hpp"

namespace dissensus::claims {
namespace {

using std::string_view;
constexpr std::size_t npos = string_view::npos;

constexpr string_view kThinkingTags[] = {"think>", "thinking>", "thought>", "reasoning>",
                                         "scratchpad>"};

// What may join the word "answer" to the answer.
constexpr string_view kLinks[] = {
    "is",      "would be",    "should be",     "must be", "will be",  "has to be",
    "remains", "seems to be", "appears to be", "becomes", "comes to", "stays"};
// What may come between that word and its link.
constexpr string_view kAsides[] = {"to the question",
                                   "to this question",
                                   "to your question",
                                   "to the problem",
                                   "to this problem",
                                   "choice",
                                   "option",
                                   "here",
                                   "therefore",
                                   "then",
                                   "still",
                                   "now"};
// What may stand in the answer's place, and only announce it.
constexpr string_view kAnnouncers[] = {
    "as follows", "the following",   "below",      "simple",      "clear",   "easy",
    "obvious",    "straightforward", "complex",    "complicated", "nuanced", "subtle",
    "tricky",     "twofold",         "not simple", "not obvious"};
// What may start a pointer to the answer: "The answer is in the docs. Use X."
constexpr string_view kPointers[] = {"in the", "in your", "in this", "in that"};
// After one of these, the answer is someone else's or no longer held.
constexpr string_view kDisowners[] = {
    "your",     "his",     "her",   "their", "s",         "previous", "earlier",
    "original", "initial", "first", "wrong", "incorrect", "other",    "another",
    "whose",    "common",  "prior", "old",   "tempting",  "example",  "no"};
// So it is after "<one of these> the".
constexpr string_view kDoubters[] = {
    "if",      "whether", "unless",  "suppose", "assume", "assuming", "says",     "said", "claims",
    "claimed", "thinks",  "thought", "argues",  "argued", "believes", "suggests", "doubt"};
// And after "<one of the speakers> <one of these> the".
constexpr string_view kOpinions[] = {"say", "think", "believe", "claim", "argue"};
constexpr string_view kOtherSpeakers[] = {"some", "many", "people", "others", "they",
                                          "to",   "not",  "t",      "might",  "may"};
// Labels that mark an answer when they open the first line or one of the last.
constexpr string_view kLineLabels[] = {"verdict",        "final verdict", "decision",
                                       "final decision", "choice",        "final choice",
                                       "vote",           "my vote",       "correct option"};
constexpr std::size_t kLongestLabel = 28;
constexpr int kLastLines = 3;
constexpr std::size_t kTailBytes = 256;

constexpr string_view kDecoration = " \t*_\"'`,";
constexpr string_view kLineDecoration = " \t\r*_#>-";
constexpr std::size_t kLongestAnswer = 4000;

// The first place from `from` where `lower`, of three bytes or more, stands in any case. Sixteen
// places are tried at once, because this reads whole logs.
std::size_t find_any_case(string_view text, string_view lower, std::size_t from) {
  using Block = char __attribute__((vector_size(16)));
  const auto equal = [&](std::size_t offset) {
    Block block;
    std::memcpy(&block, text.data() + from + offset, sizeof block);
    return (block | 0x20) == static_cast<char>(lower[offset] | 0x20);
  };
  for (; from < text.size(); from += sizeof(Block)) {
    if (from + sizeof(Block) + lower.size() <= text.size()) {
      const auto hits = equal(0) & equal(2) & equal(lower.size() - 1);
      std::uint64_t halves[2];
      std::memcpy(halves, &hits, sizeof halves);
      if (!(halves[0] | halves[1])) continue;
    }
    for (std::size_t i = from; i < from + sizeof(Block) && i + lower.size() <= text.size(); ++i) {
      if (starts_with(text.substr(i), lower)) return i;
    }
  }
  return npos;
}

// Drops the phrase that `text` starts with, if it is one of `phrases`.
bool take(string_view& text, std::span<const string_view> phrases) {
  for (const string_view phrase : phrases) {
    if (starts_with(text, phrase) && !is_alnum(byte_at(text, phrase.size()))) {
      return text.remove_prefix(phrase.size()), true;
    }
  }
  return false;
}

string_view take_last_word(string_view& text) {
  text = trim_right(text, " *_");
  std::size_t start = text.size();
  while (start > 0 && is_alpha(text[start - 1])) --start;
  const string_view word = text.substr(start);
  text = text.substr(0, start);
  return word;
}

bool is_among(string_view word, std::span<const string_view> words) {
  return take(word, words) && word.empty();
}

// Whether a few small words end their sentence, and the reply goes on.
bool is_followed_up(string_view text) {
  text = trim_left(text, "abcdefghijklmnopqrstuvwxyz -");
  return (text.starts_with(". ") || text.starts_with(".\n") || text.starts_with(':')) &&
         !trim(text.substr(1)).empty();
}

struct Marker {
  std::size_t start = npos;  // of the answer
  string_view close = "\n";
  bool firm = false;  // a label outranks "the answer is" in the prose that follows it
};

// The marker that the word "answer" at `place` is part of, if any.
Marker answer_word(string_view text, std::size_t place) {
  // A window keeps a reply of a million "answer"s linear.
  string_view before =
      text.substr(place - std::min<std::size_t>(place, 48), std::min<std::size_t>(place, 48));
  string_view after = text.substr(place + 6, 96);
  const auto here = [&] { return static_cast<std::size_t>(after.data() - text.data()); };
  if (after.starts_with('>') && (before.ends_with('<') || before.ends_with("<final_")))
    return {here() + 1, "</", true};
  const string_view last = take_last_word(before), second_last = take_last_word(before);
  const bool is_final = starts_with(last, "final");
  if (is_alpha(byte_at(text, place - 1)) && !is_final) return {};
  string_view earlier = before;
  const string_view verb = second_last == "that" ? take_last_word(earlier) : second_last;
  if (is_among(verb, kOpinions) && is_among(take_last_word(earlier), kOtherSpeakers)) return {};
  if (is_among(last, kDisowners) ||
      (is_among(second_last, kDisowners) && !starts_with(last, "the")) ||
      is_among(second_last, kDoubters)) {
    return {};
  }

  if (starts_with(second_last, "chang") || starts_with(second_last, "revis") ||
      starts_with(second_last, "updat") || starts_with(second_last, "switch")) {
    const std::size_t to = after.find(" to ");  // "I change my answer from A to B"
    if (to < 32) return {here() + to + 4, "\n", true};
  }
  if (after.starts_with("\":") || after.starts_with("':")) {  // JSON that is cut off, or amid prose
    after = trim_left(after.substr(2), " ");
    const bool quoted = after.starts_with('"') || after.starts_with('\'');
    return {here() + quoted, quoted ? after.substr(0, 1) : ", ", true};
  }
  do after = trim_left(after, kDecoration);
  while (take(after, kAsides));
  if (after.starts_with(':') || (is_final && after.starts_with("- ")) ||
      (after.starts_with("= ") && is_digit(byte_at(after, 2))))
    return {here() + 1, "\n", true};
  if (take(after, kLinks)) {
    string_view rest = trim_left(after, " ");
    if (take(rest, kAnnouncers) && (rest.starts_with('.') || rest.starts_with(':')) &&
        !trim(rest.substr(1)).empty())
      after = rest.substr(1);
    rest = trim_left(after, " ");
    if (!is_final && take(rest, kPointers) && is_followed_up(rest)) return {};
    return {here(), "\n", is_final};
  }
  const bool heading = (is_final ? second_last : last).empty() &&
                       (before.ends_with('#') || byte_at(text, place + 6) == '*');
  return heading && trim_left(after, "\r").starts_with('\n') ? Marker{here(), "\n", true}
                                                             : Marker{};
}

// "#### 18", "A: 18" or "Verdict: guilty"
Marker labelled_line(string_view text, string_view line, bool is_last) {
  const auto from = [&](string_view rest) {
    return Marker{static_cast<std::size_t>(rest.data() - text.data()), "\n", true};
  };
  if (line.starts_with("####")) {
    // Otherwise it is a Markdown heading.
    const string_view rest = trim_left(line, "# ");
    const bool numeral = !rest.empty() && trim(rest, "0123456789.,-$/%\r ").empty();
    return is_last || numeral ? from(rest) : Marker{};
  }
  if (const string_view rest = trim_left(line, "*"); rest.starts_with("A:")) {
    const bool lists_options = text.find("\nB:") != npos || text.find("*B:") != npos;
    return lists_options ? Marker{} : from(rest.substr(2));
  }
  if (line.substr(0, kLongestLabel).find(':') == npos) return {};
  line = trim_left(line, kLineDecoration);
  if (!take(line, kLineLabels)) return {};
  line = trim_left(line, kDecoration);
  return line.starts_with(':') ? from(line.substr(1)) : Marker{};
}

Marker last_labelled_line(string_view text) {
  // Searching backwards is slow, so the tail starts at the first whole line of a short window.
  string_view rest = trim_right(text);
  if (rest.size() > kTailBytes)
    rest.remove_prefix(std::min(rest.find('\n', rest.size() - kTailBytes), rest.size()));
  for (int n = 0; n < kLastLines && !rest.empty(); ++n) {
    const std::size_t start = rest.rfind('\n') + 1;
    const Marker marker = labelled_line(text, rest.substr(start), n == 0);
    if (marker.start != npos) return marker;
    rest = trim_right(rest.substr(0, start));
  }
  return labelled_line(text, text.substr(0, text.substr(0, kTailBytes).find('\n')), false);
}

// Where the brace that is open at the start of `text` closes.
std::size_t closing_brace(string_view text) {
  int depth = 1;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == '{')
      ++depth;
    else if (text[i] == '}' && --depth == 0)
      return i;
  }
  return npos;
}

// Whether a box, with what follows it up to the next, starts a list: "\boxed{3} and ".
bool lists_another(string_view box) {
  box.remove_prefix(std::min<std::size_t>(box.size(), 7));
  const std::size_t end = closing_brace(box);
  if (end == npos) return false;
  const string_view gap = trim(box.substr(end + 1), " $\\()"), joint = trim(gap, " ,");
  return gap == "," || joint == "and" || joint == "or";
}

// The number that `text` starts with, which it then loses. Negative if there is none.
double take_number(string_view& text) {
  double number = 0, scale = 1;
  std::size_t i = 0;
  for (; is_digit(byte_at(text, i)); ++i) number = number * 10 + (text[i] - '0');
  if (byte_at(text, i) == '.' && is_digit(byte_at(text, i + 1))) {
    while (is_digit(byte_at(text, ++i))) number = number * 10 + (text[i] - '0'), scale *= 10;
  }
  text = trim_left(text.substr(i), " ");
  return i ? number / scale : -1;
}

// The share that `text` starts with: "0.9", "90%", "90", "9/10" or "9 out of 10".
double take_share(string_view& text) {
  const double number = take_number(text);
  if (text.starts_with('%')) return text.remove_prefix(1), number / 100;
  if (text.starts_with('/') || text.starts_with("out of")) {
    text = trim_left(text, "/outf ");
    return number / take_number(text);
  }
  return number > 10 ? number / 100 : number;  // a bare 7 has no known scale, and stays above 1
}

}  // namespace

string_view spoken_part(string_view reply) {
  std::size_t start = 0;
  bool thinking = false;
  for (std::size_t i = reply.find('<'); i != npos; i = reply.find('<', i + 1)) {
    const bool closes = byte_at(reply, i + 1) == '/';
    for (const string_view tag : kThinkingTags) {
      if (!starts_with(reply.substr(i + 1 + closes), tag)) continue;
      if (!closes && !thinking && !trim(reply.substr(start, i - start)).empty()) {
        // Reasons that follow the answer are no part of it, unless more is said after them.
        if (trim_right(reply).ends_with(tag)) return trim(reply.substr(start, i - start));
      }
      thinking = !closes;
      if (closes) start = i + 2 + tag.size();
    }
  }
  return thinking ? string_view() : trim(reply.substr(start));
}

std::optional<string_view> stated_answer(string_view spoken) {
  Marker best = last_labelled_line(spoken);
  const auto consider = [&](const Marker& marker) {
    if (marker.start == npos) return;
    const bool later = best.start == npos || marker.start > best.start;
    if (marker.firm == best.firm ? later : marker.firm) best = marker;
  };
  for (std::size_t i = 0; (i = find_any_case(spoken, "answer", i)) != npos; ++i) {
    consider(answer_word(spoken, i));
  }
  std::size_t first_box = npos, last_box = npos;
  for (std::size_t i = spoken.find('\\'); (i = find_any_case(spoken, "\\boxed", i)) != npos; ++i) {
    const bool is_listed = last_box != npos && lists_another(spoken.substr(last_box, i - last_box));
    last_box = i;
    if (is_listed) {
      best = {first_box, "\n", true};
      continue;
    }
    first_box = i;
    const bool braced = byte_at(spoken, i + 6) == '{';
    consider({i + 6 + braced, braced ? "}" : "$", true});
  }
  if (best.start == npos || best.start > spoken.size()) return {};

  const string_view rest = trim_left(spoken.substr(best.start), " \t\r\n:");
  std::size_t end = best.close == "}" ? closing_brace(rest) : rest.find(best.close);
  if (best.close == "}" && end == npos) return string_view();  // cut off
  // An answer that starts with markup alone, or as a list, runs on to the end of its paragraph.
  const string_view first_line = trim(rest.substr(0, end), " \r*_$\\[`");
  if (best.close == "\n" &&
      (first_line.empty() || rest.starts_with("- ") || rest.starts_with("1. ") ||
       rest.starts_with("* ") || first_line.ends_with(':'))) {
    end = rest.find("\n\n", std::min(rest.find_first_not_of(kSpace, std::min(end, rest.size())),
                                     kLongestAnswer));
  }
  end = std::min(end, rest.size());
  // Outside LaTeX, "the answer is 42!" is glad, not a factorial.
  return trim_right(rest.substr(0, end), best.close == "\n" ? " !" : " ");
}

std::optional<StatedConfidence> stated_confidence(string_view spoken) {
  constexpr string_view kBetween[] = {"score", "level", "is", "of", "about", "around"};
  std::optional<StatedConfidence> last;
  const auto consider = [&](double share, const char* first, const char* end) {
    if (share >= 0 && share <= 1) last = {share, {first, end}};
  };
  for (std::size_t i = 0; (i = find_any_case(spoken, "confidence", i)) != npos; ++i) {
    string_view after = spoken.substr(i + 10, 64);
    do after = trim_left(after, " *_\"':=>~");
    while (take(after, kBetween));
    const double share = take_share(after);
    consider(share, spoken.data() + i, after.data());
  }
  if (last) return last;
  constexpr string_view kSure[] = {"confident", "confidence", "sure", "certain"};
  for (std::size_t i = 0; (i = spoken.find('%', i)) != npos; ++i) {
    string_view after = trim_left(spoken.substr(i + 1, 32), " ");
    if (!take(after, kSure) || starts_with(trim_left(after), "interval")) continue;
    string_view before = trim_right(spoken.substr(0, i), "0123456789.");
    string_view number = spoken.substr(before.size());
    const char* first = number.data();
    if (!starts_with(take_last_word(before), "not"))
      consider(take_share(number), first, after.data());
  }
  return last;
}

}  // namespace dissensus::claims
