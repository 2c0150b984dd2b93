// Formulas, which match here only if they are written alike.
#include "claims/ascii.hpp"
#include "claims/forms.hpp"

namespace dissensus::claims {
namespace {

// LaTeX that does not change a formula.
constexpr std::string_view kSpacing[] = {"\\left", "\\right", "\\displaystyle",
                                         "\\,",    "\\!",     "\\;",
                                         "\\ ",    "\\(",     "\\)",
                                         "\\[",    "\\]",     "$",
                                         " ",      "\n",      "`"};
constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {{"\\dfrac", "\\frac"},
                                                                        {"\\tfrac", "\\frac"},
                                                                        {"\\cdot", "*"},
                                                                        {"\\times", "*"},
                                                                        {"×", "*"},
                                                                        {"−", "-"},
                                                                        {"π", "\\pi"},
                                                                        {"√", "\\sqrt"},
                                                                        {"²", "^2"},
                                                                        {"**", "^"}};

bool is_command(const Token& token) {
  return token.shape == Token::Shape::word && token.text[0] == '\\';
}

bool is_prose(Tokens tokens, std::size_t i) {
  const Token& token = tokens[i];
  if (token.shape != Token::Shape::word || is_command(token) || token.letter || token.glued)
    return false;
  return token.is(kGrammar) || (token.text.size() > 3 && !at(tokens, i + 1).among("(^_{"));
}

bool is_operator(Tokens tokens, std::size_t i) {
  const Token &token = tokens[i], &before = at(tokens, i - 1), &after = at(tokens, i + 1);
  if (token.symbol == '-')
    return !(before.is_value() && after.is_value() && before.text.size() >= 4) &&
           (i > 0 || after.glued);
  if (token.symbol == '/')
    return !before.is_value() || after.text.size() <= 2 || is_command(after);  // not "$5/day"
  if (token.among("([")) return at(tokens, i + 2).symbol == ',' || before.letter;
  const bool multiplies = token.letter && token.glued && before.is_value();
  const bool factorial = token.symbol == '!' && before.is_value() && before.text.size() <= 2 &&
                         is_digit(before.text[0]);
  return is_command(token) || token.among("+*^<>|_") || multiplies || factorial ||
         token.text == "√" || token.text == "π" || token.text == "±";
}

// "3 + 4 = 7" claims 7, but "x + y = 7" is an equation.
bool ends_in_result(Tokens tokens) {
  while (at(tokens, tokens.size() - 1).among("$}")) tokens = tokens.first(tokens.size() - 1);
  return at(tokens, tokens.size() - 2).symbol == '=' && tokens.back().is_value() &&
         std::ranges::none_of(tokens,
                              [](auto& token) { return token.letter && token.letter != 'x'; });
}

Key formula_key(std::string_view rest) {
  std::string plain;
  while (!rest.empty()) {
    const auto starts = [&](std::string_view text) { return rest.starts_with(text); };
    const auto* spacing = std::ranges::find_if(kSpacing, starts);
    const auto* spelling =
        std::ranges::find_if(kSpellings, starts, [](auto& pair) { return pair.first; });
    if (spacing != std::end(kSpacing)) {
      rest.remove_prefix(spacing->size());
    } else if (spelling != std::end(kSpellings)) {
      plain += spelling->second, rest.remove_prefix(spelling->first.size());
    } else if (rest[0] == '{' && byte_at(rest, 2) == '}' && !plain.empty() &&
               !plain.ends_with('\\')) {
      plain += rest[1], rest.remove_prefix(3);  // x^{2} is x^2
    } else {
      plain += rest[0], rest.remove_prefix(1);
    }
  }
  return key_of(plain);
}

}  // namespace

bool read_formula(std::string_view answer, Tokens tokens, Claim& claim) {
  auto stop = std::ranges::adjacent_find(tokens, [](auto& token, auto& next) {
    return token.symbol == '.' && (!next.glued || next.is_symbol());
  });
  if (stop == tokens.end() && at(tokens, tokens.size() - 1).symbol == '.') --stop;
  if (stop != tokens.end())
    answer = {answer.data(), stop->text.data()}, tokens = {tokens.begin(), stop};
  bool has_operator = false, has_operand = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (is_prose(tokens, i)) return false;
    has_operator |= is_operator(tokens, i);
    has_operand |=
        tokens[i].is_value() || tokens[i].letter || is_command(tokens[i]) || tokens[i].text == "π";
  }
  if (!has_operator || !has_operand || ends_in_result(tokens)) return false;
  claim.kind = Claim::Kind::formula, claim.text = trim(answer, " \r\n*`$"),
  claim.key = formula_key(claim.text);
  return true;
}

}  // namespace dissensus::claims
