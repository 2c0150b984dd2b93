// From scanned words to their meanings.
#include "claims/tokens.hpp"

#include "claims/ascii.hpp"
#include "claims/values.hpp"

namespace dissensus::claims {
namespace {

// The full stop of "J. K. Rowling" or "St. Paul" ends no sentence; that of "Vitamin C. It" does.
bool is_abbreviation(Tokens tokens, std::size_t i, const Vocabulary& vocabulary) {
  const Token& after = at(tokens, i + 2);
  if (at(tokens, i + 1).symbol != '.' || tokens[i].is_symbol() || !tokens[i + 1].glued ||
      after.symbol == '\n')
    return false;
  if (tokens[i].letter && after.letter && at(tokens, i + 3).symbol == '.') return true;
  if (tokens[i].spelling == key_of("no")) {
    const bool numbers = after.shape == Token::Shape::digits && at(tokens, i - 1).is_content();
    return numbers || (after.glued && !after.is_symbol());  // Symphony No. 40
  }
  const Entry* entry = vocabulary.find(tokens[i].spelling);
  const bool initial = tokens[i].letter && (tokens[i].capital || at(tokens, i - 1).symbol == '.');
  if (!initial && !(entry && entry->roles & kAbbreviation)) return false;
  const Entry* next = vocabulary.find(after.spelling);
  return !(after.capital && next && next->roles & kGrammar);
}

void drop_abbreviation_stops(std::vector<Token>& tokens, const Vocabulary& vocabulary) {
  // Each test reads the token before it, so nothing moves until all have been made.
  for (std::size_t i = 0; i < tokens.size(); ++i)
    tokens[i].dotted = is_abbreviation(tokens, i, vocabulary);
  bool drop = false;
  std::erase_if(tokens, [&](const Token& token) { return std::exchange(drop, token.dotted); });
}

// Makes `token` the longest listed phrase that starts at `i`, and returns its length.
std::size_t look_up(Tokens tokens, std::size_t i, const Vocabulary& vocabulary, Token& token) {
  std::size_t length = 1;
  Key spelling = token.spelling;
  for (std::size_t n = 1; const Entry* entry = vocabulary.find(spelling); ++n) {
    if (entry->is_listed) token.entry = entry, token.spelling = spelling, length = n;
    if (!entry->starts_phrase) break;
    spelling = join(spelling, at(tokens, i + n).spelling);
  }
  if (length > 1) {
    token.text = text_of(tokens[i], tokens[i + length - 1]);
    token.shape = Token::Shape::word;
    token.key = token.spelling, token.symbol = token.letter = 0, token.inflected = false;
  }
  if (token.entry) token.roles |= token.entry->roles;
  if (token.entry && token.entry->synonym) {
    token.key = token.spelling = token.entry->synonym;
  } else if (const Entry* stem =
                 token.key == token.spelling ? nullptr : vocabulary.find(token.key)) {
    if (stem->synonym && token.text.size() > 4) token.key = stem->synonym;
  }
  return length;
}

// Capitals can turn a small word into a name: "the WHO", "Vitamin A", "Theresa May".
bool is_name_after_all(const Token& token, const Token& before, const Token& after) {
  if (!token.capital || token.is(kNegator | kAnd | kOr | kCopula | kArticle * !token.letter)) {
    return false;
  }
  if (token.upper) return token.text.size() <= 3 && !before.upper && !after.upper;
  if (token.letter == 'i') return before.is_name() && !before.opens;
  if (token.letter)
    return !token.opens || token.dotted ||
           (after.is_symbol() && (after.glued || !after.among("\"'")));
  return token.is(kAuxiliary) && (!token.opens || after.is_name() || after.is_symbol());
}

// What tells a figure from the number that its digits spell, or 0: the brackets of a loss,
// "($500)", or the very digits of "version 3.10", "02134" and "0.333...".
Key notation(Tokens tokens, std::size_t i, std::size_t end, const Token& before) {
  const Token &first = tokens[i], &after = at(tokens, end);
  if (before.symbol == '(' && after.symbol == ')' && first.is(kCurrency) &&
      tokens[end - 1].symbol != '$')
    return key_of("()");
  if (end > i + 1) return 0;
  const bool goes_on = after.text == "…" || (after.among(".") && at(tokens, end + 1).among("."));
  const bool is_literal = first.text.find('.') == first.text.npos
                              ? first.text.size() > 3 && first.text[0] == '0'
                              : goes_on || before.spelling == key_of("version");
  return is_literal ? key_of(first.text) : 0;
}

}  // namespace

Passage read_passage(std::string_view text, const Vocabulary& vocabulary, DateOrder order) {
  Passage passage;
  std::vector<Token>& tokens = passage.tokens = scan(text, vocabulary);
  drop_abbreviation_stops(tokens, vocabulary);

  // Tokens only ever merge, so each pass writes over the row that it reads.
  std::size_t kept = 0;
  bool opens = true;
  for (std::size_t i = 0; i < tokens.size();) {
    Token token = tokens[i];
    // "'s" is an ending only where it touches a word; elsewhere the mark opens a quotation.
    i += token.symbol == '\'' && !token.glued ? 1 : look_up(tokens, i, vocabulary, token);
    if (token.is(kMarkup)) continue;
    token.opens = opens;
    opens = token.is_symbol() && (opens || token.among(".!?:\n"));
    if (token.is(kGrammar) && is_name_after_all(token, at(tokens, kept - 1), at(tokens, i))) {
      token.roles &= ~kGrammar;
    }
    tokens[kept++] = token;
  }
  tokens.resize(kept);

  kept = 0;
  Value value;
  for (std::size_t i = 0; i < tokens.size();) {
    const Token& before = at(tokens, kept - 1);
    std::size_t end = read_value(tokens, i, before, order, value);
    std::string_view written;
    if (end > i) {
      if (!value.bound) value.bound = notation(tokens, i, end, before);
      // Unless they gloss a word, the brackets of a loss are part of it.
      const bool enclosed = value.bound == key_of("()") && !at(tokens, kept - 2).is_content();
      end += enclosed, kept -= enclosed;
      written = text_of(enclosed ? before : tokens[i], tokens[end - 1]);
    }
    Token& token = tokens[kept++] = tokens[i];
    if (end > i) {
      token.text = written;
      token.shape = Token::Shape::value;
      token.key = key_of(value), token.roles &= kOrdinal, token.symbol = token.letter = 0;
      token.value = static_cast<std::int32_t>(passage.values.size());
      passage.values.push_back(value);
    }
    i = std::max(end, i + 1);
  }
  tokens.resize(kept);
  return passage;
}

}  // namespace dissensus::claims
