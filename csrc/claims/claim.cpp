#include "claims/claim.hpp"

#include "claims/ascii.hpp"
#include "claims/forms.hpp"
#include "claims/markers.hpp"
#include "claims/statements.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;

Tokens within(Tokens tokens, std::string_view text) {
  const auto start = [](const Token& token) { return token.text.data(); };
  return {std::ranges::lower_bound(tokens, text.data(), {}, start),
          std::ranges::lower_bound(tokens, text.data() + text.size(), {}, start)};
}

// The text of the tokens, without the punctuation around it or the emphasis within.
std::string shown(Tokens tokens) {
  while (at(tokens, 0).among(".,;:!\"'\n(")) tokens = tokens.subspan(1);
  const std::string_view closers = has_symbol(tokens, "(") ? ".,;:!\"'\n(" : ".,;:!\"'\n)";
  while (at(tokens, tokens.size() - 1).among(closers)) tokens = tokens.first(tokens.size() - 1);
  if (tokens.empty()) return {};
  std::string text(text_of(tokens.front(), tokens.back()));
  if (std::ranges::any_of(tokens, &Token::bold)) std::erase(text, '*');
  return text;
}

// From the first word of the answer to its last, with the "near" of "near Paris".
Tokens answer_tokens(const Claim& claim) {
  const Term& first = claim.focus.terms.front();
  std::size_t begin = first.begin, end = claim.focus.terms.back().end;
  while (first.landmark && claim.clause[begin].key != first.link) --begin;
  if (claim.focus.bare) {
    for (const Term& term : claim.focus.mentions) {
      if (!term.bracketed && !term.denied)
        begin = std::min(begin, term.begin), end = std::max(end, term.end);
    }
    const Token& article = at(claim.clause, begin - 1);
    begin -= article.is(kArticle) && article.capital && claim.clause[begin].capital;
  }
  return claim.clause.subspan(begin, end - begin);
}

// Whether the words are mostly of a language that the rules cannot read.
bool is_foreign(Tokens tokens) {
  int lead = 0;
  bool is_prose = false;  // "Les Misérables" is only a name
  for (const Token& token : tokens) {
    if (token.shape != Token::Shape::word) continue;
    const auto byte = static_cast<unsigned char>(token.text[0]);
    const bool other_script = byte >= 0xCE && token.text.size() > 2;
    if (other_script || token.is(kForeign)) {
      ++lead, is_prose |= other_script || !token.capital || (token.opens && &token != &tokens[0]);
    } else {
      lead -= token.is(kGrammar) && !token.letter && !token.is(kNegator);
    }
  }
  return lead > 0 && is_prose && std::ranges::count_if(tokens, &Token::is_content) > 1;
}

// Code, a record or a row of boxes, of which no part can stand for the whole.
bool is_structured(std::string_view answer) {
  return (answer.starts_with("```") && is_alpha(byte_at(answer, 3))) || answer.starts_with("{\"") ||
         answer.starts_with("\\boxed");
}

// Lines such as "x = 1" and "y = 2", which are one solution and not its working.
bool lists_unknowns(Tokens tokens) {
  for (std::size_t i = 0; i < tokens.size(); i += 4) {
    if (!tokens[i].letter || at(tokens, i + 1).symbol != '=' || !at(tokens, i + 2).is_value() ||
        (i > 0 && tokens[i - 1].symbol != '\n'))
      return false;
  }
  return tokens.size() > 4;
}

// A claim that only the same text matches.
Claim verbatim(Tokens tokens, std::string text) {
  Claim claim;
  claim.kind = Kind::statement, claim.clause = tokens;
  claim.text = std::move(text), claim.key = key_of(claim.text);
  return claim;
}

// The claim in some tokens of a passage. `answer` is their text if they may be a formula.
Claim read_tokens(Tokens tokens, const Passage& passage, const Question& question,
                  std::string_view answer, bool is_stated) {
  Claim claim;
  if (!answer.empty() && question.options.empty() && read_formula(answer, tokens, claim))
    return claim;
  const Clause clause = answering_clause(tokens, passage, question, is_stated);
  if (!clause.tokens.empty() && is_foreign(tokens)) return verbatim(tokens, shown(tokens));
  claim.clause = clause.tokens;
  if (claim.clause.empty() || read_choice(tokens, clause, question, claim) ||
      read_yes_or_no(tokens, clause, question, claim)) {
    return claim;
  }

  claim.focus = find_focus(claim.clause, passage, question, clause.is_result);
  const bool has_terms = !claim.focus.terms.empty();
  if (has_terms && read_option(answer_tokens(claim), question, claim)) return claim;
  claim.text = shown(has_terms ? answer_tokens(claim) : claim.clause);
  claim.key = statement_key(claim.clause);
  claim.kind = claim.text.empty() ? Kind::none : has_terms ? Kind::terms : Kind::statement;
  return claim;
}

// A formula has no sentences or lines but its own.
bool may_be_formula(Tokens reply) {
  return !reply.empty() && !has_symbol(reply.first(reply.size() - 1), "\n.");
}

// Whether the second claim is just another answer of the first one's sort.
bool replaces(const Claim& second, const Claim& first) {
  if (second.kind != Kind::terms || first.kind != Kind::terms) {
    return second.kind == first.kind && second.kind != Kind::statement;
  }
  return second.focus.bare && second.focus.mentions.size() <= 2 &&
         second.focus.terms[0].type == first.focus.terms[0].type;
}

// "12. Wait, no, it's 15." A second thought counts if it names another answer outright, or if the
// reply disowns the first.
void revise(Tokens later, const Passage& passage, const Question& question, Claim& claim) {
  const auto turns_back = [&](std::size_t i) {
    const bool after_pause =
        later[i].opens || at(later, i - 1).among(",-(") || at(later, i - 1).is(kContrast);
    return later[i].is(kRetraction) ||
           (later[i].is(kRevision) && after_pause &&
            (!later[i].is(kNo) || (at(later, i + 1).among(",") && later[i].opens)));
  };
  std::size_t start = later.size();
  while (start > 0 && !turns_back(start - 1)) --start;
  if (start == 0) return;
  Tokens rest = later.subspan(start);
  while (at(rest, 0).among(".,:;!-\n") || (at(rest, 0).is(kNo) && rest.size() > 2))
    rest = rest.subspan(1);

  const auto stated =
      rest.empty() ? std::nullopt : stated_answer(text_of(rest.front(), rest.back()));
  Claim second = stated ? read_tokens(within(rest, *stated), passage, question, *stated, true)
                        : read_tokens(rest, passage, question, {}, false);
  if (stated || has(later, kRetraction) || replaces(second, claim)) claim = std::move(second);
}

}  // namespace

Claim read_claim(std::string_view reply, const Question& question, bool is_answer) {
  std::string_view text = spoken_part(reply), answer = is_answer ? text : std::string_view();
  if (const auto stated = stated_answer(text)) {
    if (stated->empty()) return {};
    answer = *stated, text = {answer.data(), text.data() + text.size()};
  }

  Passage passage = question.read(text);
  if (const auto confidence = stated_confidence(text)) {
    const Tokens words = within(passage.tokens, confidence->text);
    const auto first = passage.tokens.begin() + (words.data() - passage.tokens.data());
    passage.tokens.erase(first, first + std::ssize(words));
  }
  const Tokens tokens = passage.tokens;
  const bool is_stated = !answer.empty();
  const std::string_view whole = is_stated ? answer : text;
  if (is_structured(whole) || lists_unknowns(within(tokens, whole))) {
    Claim claim = verbatim(within(tokens, whole), std::string(whole));
    claim.passage = std::move(passage);
    return claim;
  }
  if (!is_stated && may_be_formula(tokens)) answer = text;
  Claim claim = read_tokens(is_stated ? within(tokens, answer) : tokens, passage, question, answer,
                            is_stated);

  // The clause may be the whole reply, second thoughts and all.
  const auto start = claim.clause.empty() ? tokens.begin()
                                          : tokens.begin() + (claim.clause.data() - tokens.data());
  const auto pause =
      std::find_if(start, tokens.end(), [](auto& token) { return token.among(".!?,\n"); });
  revise({pause, tokens.end()}, passage, question, claim);
  claim.passage = std::move(passage);
  return claim;
}

}  // namespace dissensus::claims
