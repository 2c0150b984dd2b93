// Claims with a fixed form: a choice of letters, yes or no, and formulas.
#include <algorithm>
#include <bit>

#include "claims/ascii.hpp"
#include "claims/claim.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;
using Letters = std::uint32_t;  // a bit for each, A lowest

// Without the list of options, later letters are more often variables.
constexpr std::size_t kUnlistedOptions = 10;
constexpr std::size_t kLongestOption = 200;

// LaTeX that does not change a formula, and other spellings of the same symbol.
constexpr std::pair<std::string_view, std::string_view> kFormulaSpellings[] = {
    {"\\left", ""},
    {"\\right", ""},
    {"\\displaystyle", ""},
    {"\\,", ""},
    {"\\!", ""},
    {"\\;", ""},
    {"\\(", ""},
    {"\\)", ""},
    {"\\[", ""},
    {"\\]", ""},
    {"\\ ", ""},
    {"$", ""},
    {" ", ""},
    {"\n", ""},
    {"`", ""},
    {"\\dfrac", "\\frac"},
    {"\\tfrac", "\\frac"},
    {"\\cdot", "*"},
    {"\\times", "*"},
    {"×", "*"},
    {"−", "-"},
    {"π", "\\pi"},
    {"√", "\\sqrt"},
    {"²", "^2"},
    {"**", "^"}};

// The names and values that a reply adds to its letter or its "yes".
Key detail_of(Tokens tokens) {
  Key detail = 0;
  for (const Token& token : tokens) {
    if (token.among(".\n")) break;
    if (token.is_value() || token.is_name()) detail = join(detail, token.key);
  }
  return detail;
}

Letters letter_of(const Token& token, const Question& question) {
  const std::size_t count = question.options.empty() ? kUnlistedOptions : question.options.size();
  const auto index = static_cast<std::size_t>(token.letter - 'a');
  return token.letter && index < count ? Letters{1} << index : 0;
}

// "(B)", "[B]", "**B**" or "option B", anywhere.
Letters marked_letter(Tokens tokens, std::size_t i, const Question& question) {
  const bool enclosed = at(tokens, i - 1).among("([{") && at(tokens, i + 1).among(")]}") &&
                        !(tokens[i - 1].glued && at(tokens, i - 2).is_content());
  const bool bold = tokens[i].bold && tokens[i].capital &&
                    (!at(tokens, i + 1).bold || tokens[i].dotted || tokens[i + 1].is_symbol()) &&
                    !at(tokens, i - 1).bold;
  return enclosed || bold ||
                 (at(tokens, i - 1).is(kOption) && (tokens[i].capital || tokens[i].letter != 'a'))
             ? letter_of(tokens[i], question)
             : 0;
}

// The letters that the tokens open with: "B", "It's (B)", "B. Paris", "A and C". Moves `i` past
// them.
Letters opening_letters(Tokens tokens, std::size_t& i, const Question& question, bool& hedged) {
  Letters letters = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const Token &token = tokens[k], &next = at(tokens, k + 1);
    const bool listed = !question.options.empty();
    const bool set_off = (next.is_symbol() && (listed || !next.among("=+-*/^(<>"))) ||
                         (listed && token.dotted) ||
                         (next.is(kAnd | kOr) && letter_of(at(tokens, k + 2), question)) ||
                         (listed && token.capital && next.is(kAside | kCopula) &&
                          (token.letter != 'i' || next.is(kAside)));
    if (letter_of(token, question) && (set_off || marked_letter(tokens, k, question))) {
      hedged |= letters && std::ranges::any_of(tokens.subspan(i, k - i), [](auto& t) {
                  return t.is(kOr) || t.symbol == '/';
                });
      letters |= letter_of(token, question), i = k + 1;
    } else if (letters ? !token.is(kAnd | kOr | kOption) && !token.among(",/()[]")
                       : negates(token) || (token.is_content() && !token.is(kOption | kLight))) {
      break;
    }
  }
  return letters;
}

// The options that the tokens name, by letter or in words, and do not deny.
Letters mentioned_options(Tokens tokens, const Question& question, bool in_words) {
  Letters letters = 0, in_sentence = 0;
  bool denied = false;
  for (std::size_t i = 0; i <= tokens.size(); ++i) {
    const Token& token = at(tokens, i);
    if (i == tokens.size() || token.among(".,;\n") || token.is(kContrast)) {
      letters |= std::exchange(in_sentence, 0), denied = false;
    } else if ((negates(token) && !question.negated) || token.is(kNo)) {
      denied = true;
      if (at(tokens, i - 1).is(kCopula | kAuxiliary)) in_sentence = 0;  // "(A) is wrong"
    } else if (!denied) {
      const bool ends = token.capital && !token.opens && at(tokens, i + 1).is_symbol() &&
                        at(tokens, i - 1).is(kGrammar | kOption);
      in_sentence |= ends ? letter_of(token, question) : marked_letter(tokens, i, question);
    }
  }
  if (letters || !in_words) return letters;

  // The longest option wins where one holds another, as "very good" holds "good".
  const std::vector<Key> words = option_words(tokens);
  for (std::size_t n = 0; n < question.options.size(); ++n) {
    if (words == question.options[n]) return Letters{1} << n;
  }
  if (!question.negated && std::ranges::any_of(tokens, negates)) return 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::size_t longest = 0, chosen = 0;
    for (std::size_t n = 0; n < question.options.size(); ++n) {
      const std::vector<Key>& option = question.options[n];
      if (option.size() > longest && option.size() <= std::min(words.size() - i, kLongestOption) &&
          std::equal(option.begin(), option.end(), words.data() + i)) {
        longest = option.size(), chosen = n;
      }
    }
    if (longest) letters |= Letters{1} << chosen, i += longest - 1;
  }
  return letters;
}

void settle(Claim& claim, Kind kind, Key key, std::string text) {
  claim.kind = kind, claim.key = key, claim.text = std::move(text);
}

// 1 for yes, -1 for no, 0 for neither.
int opening_polarity(Tokens tokens, const Question& question) {
  std::size_t i = 0;
  while (i < tokens.size() && !tokens[i].is(kYes | kNo) && !tokens[i].is_content() &&
         !negates(tokens[i]))
    ++i;
  const bool flipped = at(tokens, i).spelling == key_of("not");
  const Token &word = at(tokens, i + flipped), &next = at(tokens, i + flipped + 1);
  const bool set_off =
      next.is_symbol() || next.is(kAside | kPronoun) ||
      (word.is(kYes) && word.opens && question.asks == Asks::yes_or_no && !next.is(kAnd | kOr));
  if (!word.is(kYes | kNo) || !set_off || (next.symbol == '/')) return 0;
  return word.is(kYes) != flipped ? 1 : -1;
}

// "Is it safe?" "It is not safe."
int restated_polarity(Tokens tokens, const Question& question) {
  std::vector<Key> words;
  int polarity = 1;
  for (const Token& token : tokens) {
    if (token.among(".\n")) break;
    if (negates(token)) polarity = -polarity;
    if (token.is(kAuxiliary | kPreposition) && !token.is(kSilent) && !token.given) return 0;
    if (token.is_content() && !token.is(kLight)) words.push_back(token.key);
  }
  const bool restates = words.empty() ? at(tokens, 0).is(kPronoun) : words == question.asked;
  return restates && !question.negated ? polarity : 0;
}

}  // namespace

bool read_choice(Tokens reply, const Question& question, Claim& claim) {
  bool hedged = false;
  std::size_t end = 0;
  const bool listed = !question.options.empty();
  if (claim.clause.empty()) return false;
  const bool concluded =
      claim.clause.data() > reply.data() && claim.clause.data()[-1].is(kConclusion);
  Tokens source = concluded ? claim.clause : reply;
  Letters letters = opening_letters(source, end, question, hedged);
  if (letters && (at(source, end).is(kCopula) || at(source, end + 1).is(kCopula)) &&
      !mentioned_options(source.first(std::min(source.size(), end + 4)), question, false) &&
      marked_letter(source, end - 1, question))
    letters = 0;
  if (!letters && listed) {
    letters = mentioned_options(source, question, source.size() == claim.clause.size());
    if (!std::has_single_bit(letters)) letters = mentioned_options(claim.clause, question, true);
    if (!std::has_single_bit(letters)) return false;
  }
  if (!letters) return false;
  if (hedged) return true;

  std::string text;
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (letters >> (letter - 'A') & 1) (text += text.empty() ? "" : ", ") += letter;
  }
  settle(claim, Kind::choice, letters, std::move(text));
  if (!listed) claim.detail = detail_of(source.subspan(end));
  return true;
}

bool read_yes_or_no(Tokens reply, const Question& question, Claim& claim) {
  const bool asked = question.asks == Asks::yes_or_no;
  const bool concluded =
      claim.clause.data() > reply.data() && claim.clause.data()[-1].is(kConclusion);
  int polarity = opening_polarity(claim.clause, question);
  if (!polarity && (asked || !concluded)) polarity = opening_polarity(reply, question);
  if (!polarity && asked) polarity = restated_polarity(claim.clause, question);
  const bool expected = asked || question.asks == Asks::nothing || question.asks == Asks::statement;
  if (!polarity || (!expected && std::ranges::count_if(reply, &Token::is_content) > 1))
    return false;
  settle(claim, Kind::yes_or_no, polarity > 0, polarity > 0 ? "yes" : "no");
  if (!asked && claim.clause.size() > 1) claim.detail = detail_of(claim.clause.subspan(1));
  return true;
}

bool read_expression(std::string_view answer, Tokens tokens, Claim& claim) {
  // Only the first sentence, and only if it has no prose in it.
  tokens = {tokens.begin(), std::ranges::find_if(tokens, [](auto& t) { return t.symbol == '.'; })};
  std::size_t operands = 0, operators = 0, after_equals = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool command = token.shape == Token::Shape::word && token.text[0] == '\\';
    const bool is_word = token.shape == Token::Shape::word && !command && token.text.size() > 1;
    if (is_word && !token.glued && token.text.size() > 3 && !at(tokens, i + 1).glued) return false;
    if (is_word && token.is(kGrammar) && !token.glued) return false;
    operators += command || token.among("+*/^<>|_") ||
                 (token.symbol == '-' &&
                  (i == 0 || at(tokens, i - 1).text.size() <= 2 || tokens[i - 1].is_value())) ||
                 (token.among("([") && at(tokens, i + 2).symbol == ',') || token.text == "√" ||
                 token.text == "π" || (token.letter && token.glued && at(tokens, i - 1).is_value());
    operands += token.is_value() || command || token.letter;
    after_equals = token.symbol == '=' ? 0 : after_equals + !token.among("${}");
  }
  const bool has_result = after_equals == 1 && tokens.size() > 1 &&
                          std::ranges::any_of(tokens.last(2), &Token::is_value) && operands > 1;
  if (!operators || !operands || has_result) return false;

  const bool cut =
      tokens.data() + tokens.size() < claim.passage.tokens.data() + claim.passage.tokens.size() &&
      tokens.end()->symbol == '.' && tokens.end()->text.data() < answer.data() + answer.size();
  if (cut) answer = {answer.data(), tokens.end()->text.data()};
  answer = trim(answer, " \r\n*`$");
  std::string plain;
  for (std::string_view rest = answer; !rest.empty();) {
    const auto* spelling = std::ranges::find_if(
        kFormulaSpellings, [&](auto& pair) { return rest.starts_with(pair.first); });
    const bool listed = spelling != std::end(kFormulaSpellings);
    plain += listed ? spelling->second : rest.substr(0, 1);
    rest.remove_prefix(listed ? spelling->first.size() : 1);
    // One character needs no braces: x^{2} is x^2.
    if (const std::size_t n = plain.size();
        n >= 3 && plain[n - 1] == '}' && plain[n - 3] == '{' && byte_at(plain, n - 4) != '\\') {
      plain.replace(n - 3, 3, 1, plain[n - 2]);
    }
  }
  settle(claim, Kind::expression, key_of(plain), std::string(answer));
  return true;
}

}  // namespace dissensus::claims
