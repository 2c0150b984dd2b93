#include "claims/claim.hpp"

#include <algorithm>

#include "claims/ascii.hpp"
#include "claims/clauses.hpp"
#include "claims/markers.hpp"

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
  while (!tokens.empty() && tokens.front().among(".,;:!\"'\n-(")) tokens = tokens.subspan(1);
  const bool bracketed =
      std::ranges::any_of(tokens, [](auto& token) { return token.symbol == '('; });
  while (!tokens.empty() && tokens.back().among(bracketed ? ".,;:!\"'\n(" : ".,;:!\"'\n()")) {
    tokens = tokens.first(tokens.size() - 1);
  }
  if (tokens.empty()) return {};
  std::string text;
  const std::string_view written = text_of(tokens.front(), tokens.back());
  const bool emphasised = std::ranges::any_of(tokens, &Token::bold);
  for (const char c : written) {
    if (c != '*' || !emphasised) text += c;
  }
  return text;
}

// From the first word of the answer to its last, with the "near" of "near Paris".
Tokens answer_tokens(const Claim& claim) {
  const std::vector<Term>& terms = claim.focus.terms;
  std::size_t begin = terms.front().begin, end = terms.back().end;
  while (terms.front().relation && claim.clause[begin].key != terms.front().relation) --begin;
  if (claim.focus.bare) {
    if (!terms.front().relation)
      begin = std::min(begin, claim.terms.front().denied ? begin : claim.terms.front().begin);
    if (at(claim.clause, begin - 1).is(kArticle) && claim.clause[begin - 1].capital &&
        claim.clause[begin].capital)
      --begin;
    for (const Term& term : claim.terms) {
      if (!term.bracketed && !term.denied) end = std::max(end, term.end);
    }
  }
  return claim.clause.subspan(begin, end - begin);
}

// Fills in everything but the passage, which holds the tokens.
void read_tokens(Tokens tokens, const Question& question, std::string_view stated, Claim& claim) {
  if (!stated.empty() && question.options.empty() && read_expression(stated, tokens, claim)) return;
  const Clause clause = answering_clause(tokens, question, !stated.empty());
  claim.clause = clause.tokens;
  if (read_choice(tokens, question, claim) || claim.clause.empty() ||
      read_yes_or_no(tokens, question, claim))
    return;

  claim.terms = find_terms(claim.clause, question);
  claim.focus = find_focus(claim.clause, claim.terms, question, clause.is_result);
  if (claim.focus.terms.empty()) {
    claim.kind = Kind::statement;
    claim.text = shown(claim.clause);
  } else {
    claim.kind = Kind::terms;
    claim.text = shown(answer_tokens(claim));
  }
  claim.key = statement_key(claim.clause);
  if (claim.text.empty()) claim.kind = Kind::none;
}

// A reply that is one short line is an answer as it stands, and may be a formula.
std::string_view as_answer(std::string_view spoken, Tokens tokens) {
  const auto words = std::ranges::count_if(tokens, [](const Token& token) {
    return token.shape == Token::Shape::word && token.text.size() > 3 && token.text[0] != '\\';
  });
  return words <= 1 && spoken.find('\n') == spoken.npos ? spoken : std::string_view();
}

// "12. Wait, no, it's 15." A second thought counts if it names another answer outright, or if the
// reply disowns the first.
void revise(Tokens later, const Question& question, Claim& claim) {
  const auto cue = std::find_if(later.rbegin(), later.rend(), [](const Token& token) {
    return token.is(kRetraction) ||
           (token.is(kRevision) &&
            (token.opens || (&token)[-1].among(",-(") || (&token)[-1].is(kContrast)));
  });
  if (cue == later.rend()) return;
  Tokens rest = later.last(static_cast<std::size_t>(cue - later.rbegin()));
  while (!rest.empty() && (rest[0].among(".,:;!-\n") || (rest[0].is(kNo) && rest.size() > 2)))
    rest = rest.subspan(1);
  const bool disowned =
      std::ranges::any_of(later, [](auto& token) { return token.is(kRetraction); });
  const auto stated =
      rest.empty() ? std::nullopt : stated_answer(text_of(rest.front(), rest.back()));

  Claim second;
  if (stated) rest = within(rest, stated->answer);
  read_tokens(rest, question, stated ? stated->answer : std::string_view(), second);
  const auto is_figure = [](const Claim& c) { return c.focus.terms[0].type == Term::Type::value; };
  const bool outright =
      second.kind == claim.kind && second.kind != Kind::statement &&
      (second.kind != Kind::terms ||
       (second.focus.bare && second.terms.size() <= 2 && is_figure(second) == is_figure(claim) &&
        second.focus.terms[0].type == claim.focus.terms[0].type));
  if (!stated && !disowned && !outright) return;
  second.passage = std::move(claim.passage);
  claim = std::move(second);
}

}  // namespace

Claim read_claim(std::string_view reply, const Question& question, bool is_answer) {
  const std::string_view spoken = spoken_part(reply);
  auto stated = stated_answer(spoken);
  if (!stated && is_answer) stated = {spoken, spoken.substr(spoken.size())};
  Claim claim;
  if (stated ? stated->answer.empty() : spoken.empty()) return claim;

  const std::string_view text =
      stated ? std::string_view(stated->answer.data(), spoken.data() + spoken.size()) : spoken;
  claim.passage = question.read(text);
  if (const auto confidence = stated_confidence(text)) {
    const Tokens words = within(claim.passage.tokens, confidence->text);
    const auto first = claim.passage.tokens.begin() + (words.data() - claim.passage.tokens.data());
    claim.passage.tokens.erase(first, first + std::ssize(words));
  }
  const Tokens tokens = claim.passage.tokens;
  Tokens first = stated ? within(tokens, stated->answer) : tokens;
  read_tokens(first, question, stated ? stated->answer : as_answer(spoken, tokens), claim);

  // Without a marker the clause may be the whole reply, second thoughts and all.
  const auto stop = std::ranges::find_if(tokens, [](auto& token) { return token.among(".!?,\n"); });
  const bool whole = claim.clause.empty() || claim.clause.size() == tokens.size();
  const auto answered = whole ? stop : tokens.begin() + (claim.clause.data() - tokens.data()) + 1;
  if (answered != tokens.end()) revise({answered, tokens.end()}, question, claim);
  return claim;
}

}  // namespace dissensus::claims
