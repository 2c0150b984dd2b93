#include "claims/clauses.hpp"

#include <algorithm>

#include "claims/terms.hpp"

namespace dissensus::claims {
namespace {

// An answer that comes first comes within this many clauses; one that comes last, likewise.
constexpr std::size_t kClausesTried = 6;

struct Piece {
  Tokens tokens, sentence;
  bool contrasts = false;  // it follows "but"
  bool concludes = false;  // it follows "so"
  bool refuses = false;
};

bool has(Tokens tokens, Roles roles) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(roles); });
}

bool has_symbol(Tokens tokens, char symbol) {
  return std::ranges::find(tokens, symbol, &Token::symbol) != tokens.end();
}

bool says_something(Tokens tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    return token.is_symbol() ? !token.symbol
                             : !token.is(kCourtesy | kFiller | kConclusion | kContrast | kBlank);
  });
}

// "- milk" or "2. eggs" at the start of a line. Returns how many tokens the bullet takes.
std::size_t bullet(Tokens tokens, std::size_t i) {
  if (at(tokens, i).among("-*") && !at(tokens, i + 1).glued) return 1;
  const bool numbered =
      at(tokens, i).is_value() && tokens[i].text.size() <= 2 && at(tokens, i + 1).among(".)");
  return numbered && !at(tokens, i + 2).is_symbol() && at(tokens, i + 2).capital ? 2 : 0;
}

// Adds the clauses of a sentence that its speaker asserts.
void split_sentence(Tokens sentence, std::vector<Piece>& pieces, const Question& question) {
  Piece piece;
  std::size_t begin = 0;
  bool aside = false;  // "although ...", "because ...": it runs to the next comma
  const auto close = [&](std::size_t end) {
    piece.tokens = sentence.subspan(begin, end - begin), piece.sentence = sentence;
    piece.refuses = has(piece.tokens, kRefusal);
    if (!aside && says_something(piece.tokens) && !has(piece.tokens, kHearsay)) {
      pieces.push_back(std::exchange(piece, {}));
    }
    begin = end + 1;
  };
  for (std::size_t i = 0; i < sentence.size(); ++i) {
    const Token& token = sentence[i];
    const bool in_title = token.capital && !token.opens;
    const bool after_pause = i == begin || sentence[i - 1].among(",;");
    const bool heading = token.symbol == ':' && i + 1 < sentence.size() &&
                         !at(sentence, i - 1).is(kCopula) &&
                         std::ranges::any_of(sentence.subspan(begin, i - begin), &Token::given);
    if (heading) {
      begin = i + 1;
    } else if (token.symbol == ';' || (aside && token.symbol == ',')) {
      close(i), aside = false;
    } else if (in_title) {
      continue;
    } else if (token.is(kContrast) || (token.is(kConclusion) && after_pause)) {
      close(i), aside = false;
      (token.is(kContrast) ? piece.contrasts : piece.concludes) = true;
    } else if ((token.is(kConcession) && !token.given) ||
               (token.is(kAside) && i > begin &&
                (after_pause || (!token.given && !token.is(kFunction))) &&
                question.asks != Asks::statement &&
                (question.asks == Asks::nothing ||
                 std::ranges::any_of(sentence.subspan(begin, i - begin), [&](auto& word) {
                   return word.is_content() && !word.given;
                 })))) {
      close(i), aside = true;
    }
  }
  if (begin <= sentence.size()) close(sentence.size());
}

std::vector<Piece> split(Tokens tokens, const Question& question) {
  std::vector<Piece> pieces;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= tokens.size(); ++i) {
    const Token& token = at(tokens, i);
    if (i == begin || tokens[i - 1].symbol == '\n') {
      if (const std::size_t size = bullet(tokens, i)) {
        if (i == begin) begin += size;
        i += size - 1;
        continue;
      }
    }
    const bool ends =
        token.symbol == '\n'
            ? !bullet(tokens, i + 1) && !at(tokens, i - 1).among(":")
            : token.among(".!?") && (!at(tokens, i + 1).glued || !at(tokens, i + 1).is_content() ||
                                     at(tokens, i + 1).capital);
    if (i < tokens.size() && !ends) continue;
    if (token.symbol != '?' || at(tokens, i + 1).among("\"'")) {
      split_sentence(tokens.subspan(begin, i - begin), pieces, question);
    }
    begin = i + 1;
  }
  return pieces;
}

bool has_value(const Piece& piece) { return std::ranges::any_of(piece.tokens, &Token::is_value); }

// "Paris." or "18." before the reasons for it.
bool stands_alone(const Piece& piece, const Question& question) {
  const std::vector<Term> terms = find_terms(piece.tokens, question);
  const Focus focus = find_focus(piece.tokens, terms, question, false);
  return focus.bare && !focus.denied && !has_symbol(piece.tokens, '=') &&
         std::ranges::any_of(focus.terms, [&](const Term& term) {
           return question.asks == Asks::nothing || question.is_sum
                      ? terms.size() == 1 && (term.type != Term::Type::words || term.end == 1)
                      : could_answer(term, question.asks);
         });
}

// The first clause that offers what is asked for, and takes up the question about as much as any.
const Piece* most_relevant(std::span<const Piece> pieces, const Question& question) {
  const Piece* best = nullptr;
  std::size_t best_overlap = 0;
  int best_fit = 0;
  for (const Piece& piece : pieces.first(std::min(pieces.size(), kClausesTried))) {
    const std::vector<Term> terms = find_terms(piece.tokens, question);
    const Focus focus = find_focus(piece.tokens, terms, question, false);
    const bool offers = std::ranges::any_of(
        focus.terms, [&](auto& term) { return could_answer(term, question.asks); });
    const int fit = offers ? 2 : 1;
    const auto overlap = static_cast<std::size_t>(std::ranges::count_if(
        piece.tokens, [](auto& token) { return token.given && token.is_content(); }));
    const bool closer = piece.contrasts && best && best->sentence.data() == piece.sentence.data()
                            ? overlap >= best_overlap && overlap > 0
                            : overlap > best_overlap + 1 || (overlap > 0 && best_overlap == 0);
    if (fit > best_fit || (fit == best_fit && closer))
      best = &piece, best_fit = fit, best_overlap = overlap;
  }
  return best;
}

}  // namespace

Clause answering_clause(Tokens tokens, const Question& question, bool is_stated) {
  std::vector<Piece> pieces = split(tokens, question);
  if (!tokens.empty() && tokens[0].is(kBlank) && at(tokens, 1).among(":("))
    return {};  // "Error: ..."

  // What follows a refusal is small talk, until a "but" takes the refusal back.
  bool refusing = false, answered = false;
  std::erase_if(pieces, [&](const Piece& piece) {
    refusing = piece.refuses || (refusing && !piece.contrasts && !piece.concludes);
    answered |= piece.refuses;
    return refusing;
  });
  if (pieces.empty()) return {};
  const auto clause = [](const Piece& piece, bool is_result = false) {
    return Clause{piece.tokens, piece.sentence, is_result};
  };

  const bool wants_value = question.asks == Asks::amount || question.asks == Asks::time;
  const bool calculates = has_symbol(tokens, '=') || (question.is_sum && wants_value);
  if (is_stated) {
    const bool one_figure = question.asks == Asks::nothing &&
                            std::ranges::count_if(pieces[0].tokens, &Token::is_value) == 1;
    return clause(pieces[0], (wants_value || has_symbol(pieces[0].tokens, '=') ||
                              (one_figure && pieces[0].tokens[0].is_value())) &&
                                 has_value(pieces[0]));
  }
  const auto last_few = std::span(pieces).last(std::min(pieces.size(), std::size_t{2}));
  const auto conclusion =
      std::ranges::find(last_few.rbegin(), last_few.rend(), true, &Piece::concludes);
  if (pieces.size() > 1 && stands_alone(pieces[0], question)) return clause(pieces[0]);
  if (calculates) {
    const auto last = std::find_if(pieces.rbegin(), pieces.rend(), has_value);
    const bool concluded_in_words = conclusion != last_few.rend() && !has_value(*conclusion);
    if (last != pieces.rend() && !concluded_in_words &&
        (wants_value || question.asks == Asks::nothing || question.asks == Asks::thing)) {
      return clause(*last, true);
    }
  }
  if (conclusion != last_few.rend() && (pieces.size() > 1 || question.asks != Asks::nothing)) {
    return clause(*conclusion,
                  question.asks == Asks::nothing &&
                      std::ranges::count_if(conclusion->tokens, &Token::is_value) == 1 &&
                      std::ranges::count_if(pieces, has_value) > 1);
  }
  if (question.asks == Asks::nothing || question.asks == Asks::statement ||
      question.asks == Asks::yes_or_no) {
    return answered ? clause(pieces[0]) : Clause{tokens, tokens};
  }
  return clause(*most_relevant(pieces, question));
}

}  // namespace dissensus::claims
