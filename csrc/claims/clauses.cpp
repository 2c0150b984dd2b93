#include "claims/clauses.hpp"

#include <ranges>

#include "claims/focus.hpp"

namespace dissensus::claims {
namespace {

// An answer that comes first comes within this many clauses.
constexpr std::size_t kClausesTried = 6;
// A step's figures are looked for in this many of its last tokens, which keeps the search linear.
constexpr std::size_t kLongestStep = 64;

struct Piece {
  Tokens tokens;
  bool contrasts = false;  // it follows "but" in the same sentence
  bool resumes = false;    // it follows "but" anywhere
  bool concludes = false;  // it follows "so"
};

bool says_something(Tokens tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    return token.is_symbol() ? !token.symbol
                             : !token.is(kCourtesy | kFiller | kConclusion | kContrast | kBlank);
  });
}

// Adds the clauses of a sentence that its speaker asserts.
void split_sentence(Tokens sentence, const Question& question, std::vector<Piece>& pieces) {
  Piece piece;
  std::size_t begin = 0;
  bool aside = false;  // "although ...", "because ...": it runs to the next comma
  bool repeats = false,
       adds = false;  // whether the clause so far has old words, and a possible answer
  bool acts = false, quoted = false;
  const auto close = [&](std::size_t end, bool opens_aside) {
    piece.tokens = sentence.subspan(begin, end - begin);
    if (!aside && says_something(piece.tokens) && !has(piece.tokens, kHearsay)) {
      pieces.push_back(std::exchange(piece, {}));
    }
    begin = end + 1, aside = opens_aside, repeats = adds = false;
  };
  for (std::size_t i = 0; i < sentence.size(); ++i) {
    const Token& token = sentence[i];
    const bool after_pause = i == begin || sentence[i - 1].among(",;");
    repeats |= token.given && token.is_content();
    adds |= !token.given &&
            (question.asks == Asks::time || question.asks == Asks::amount ? token.is_value()
                                                                          : token.is_content());
    acts |= !token.capital && token.is(kCopula | kVerb | kParticiple);
    quoted ^= token.symbol == '"';
    // The colon of "Exodus 20:7" or of a title ends no heading.
    const Token &before = at(sentence, i - 1), &after = at(sentence, i + 1);
    const bool in_name = (before.is_value() && after.is_value() && after.glued) ||
                         ((quoted || (acts && adds)) && !before.is_symbol() && after.capital &&
                          (before.capital || before.is_value()));
    if (token.symbol == ':' && repeats && i + 1 < sentence.size() && !before.is(kCopula) &&
        !in_name) {
      begin = i + 1, repeats = adds = false;  // a heading
    } else if (token.symbol == ';' || (aside && token.symbol == ',')) {
      close(i, false);
    } else if (token.capital && !token.opens) {
      continue;  // part of a title
    } else if (token.is(kContrast)) {
      close(i, false), piece.resumes = true, piece.contrasts = i > 0;
    } else if (token.is(kConclusion) && after_pause) {
      close(i, false), piece.concludes = true;
    } else if (token.is(kConcession) && !token.given) {
      close(i, true);
    } else if (question.is_sum && adds && after_pause && token.spelling == key_of("as")) {
      close(i, true);  // "4 May, as today is 3 May"
    } else if (token.is(kAside) && adds && question.asks != Asks::statement &&
               (after_pause || !token.is(kFunction)) &&
               !(question.is_sum && token.spelling == key_of("making"))) {
      close(i, true);
    }
  }
  close(sentence.size(), false);
}

// How many tokens at `i` are the "-" or "2." that starts an item of a list.
std::size_t bullet(Tokens tokens, std::size_t i) {
  if (at(tokens, i).among("-*") && !at(tokens, i + 1).glued) return 1;
  const bool numbered =
      at(tokens, i).is_value() && (tokens[i].text == "1" || (i > 0 && tokens[i].text.size() <= 2));
  if (!numbered || !at(tokens, i + 1).among(".)") || at(tokens, i + 2).is_symbol()) return 0;
  return i > 0 || std::ranges::search(tokens, std::array<std::string_view, 3>{"\n", "2", "."}, {},
                                      &Token::text)
             ? 2
             : 0;
}

bool ends_sentence(Tokens tokens, std::size_t i) {
  const Token& next = at(tokens, i + 1);
  if (at(tokens, i).symbol == '\n')
    return !bullet(tokens, i + 1) && at(tokens, i - 1).symbol != ':' && next.symbol != '\n';
  return at(tokens, i).among(".!?") && (!next.glued || !next.is_content() || next.capital);
}

std::vector<Piece> split(Tokens tokens, const Question& question) {
  std::vector<Piece> pieces;
  for (std::size_t begin = 0, i = 0; i <= tokens.size(); ++i) {
    const std::size_t size = i == 0 || tokens[i - 1].symbol == '\n' ? bullet(tokens, i) : 0;
    if (i == begin) begin += size;
    i += size;
    if (i < tokens.size() && !ends_sentence(tokens, i)) continue;
    const bool asks_back = at(tokens, i).symbol == '?' && !at(tokens, i + 1).among("\"'");
    if (!asks_back) split_sentence(tokens.subspan(begin, i - begin), question, pieces);
    begin = i + 1;
  }
  return pieces;
}

// What follows a refusal is small talk, until a "but" takes the refusal back.
bool drop_refusals(std::vector<Piece>& pieces) {
  std::vector<Piece> kept;
  bool refusing = false;
  for (const Piece& piece : pieces) {
    refusing = has(piece.tokens, kRefusal) || (refusing && !piece.resumes && !piece.concludes);
    if (!refusing) kept.push_back(piece);
  }
  return std::exchange(pieces, kept).size() > kept.size();
}

// "Error: ..." or "TimeoutError(...)"
bool is_failure(Tokens tokens) {
  const Token& first = at(tokens, 0);
  const bool names_error =
      first.is(kBlank) || first.text.ends_with("Error") || first.text.ends_with("Exception");
  return names_error && at(tokens, 1).among(":(");
}

std::ptrdiff_t figures(const Piece& piece) {
  return std::ranges::count_if(piece.tokens, &Token::is_value);
}

bool points_back(const Token& word) {
  return word.spelling == key_of("that") || word.spelling == key_of("this");
}

// "3 + 4 = 7" or "x = 7", but not "Set timeout=30 in nginx".
bool is_equation(const Piece& piece) {
  const auto sign = std::ranges::find(piece.tokens, '=', &Token::symbol);
  const Tokens left(piece.tokens.begin(), sign);
  return sign != piece.tokens.end() &&
         (has_symbol(left, "+-*/^)}") || std::ranges::count_if(left, &Token::is_value) > 1 ||
          (left.size() <= 3 && piece.tokens.end() - sign <= 3));
}

// "Tomorrow is 4 May 2020", when the date tomorrow was asked for.
bool gives_asked_date(const Piece& piece, const Passage& passage, const Question& question) {
  constexpr Key kFormat[] = {key_of("date"), key_of("mm"), key_of("dd"), key_of("yyyy"),
                             key_of("format")};
  const Token& last = piece.tokens.back();
  const Token& link = at(piece.tokens, piece.tokens.size() - 2);
  return last.is_value() && passage.value_of(last).day && link.is(kCopula) &&
         std::ranges::all_of(question.asked, [&](Key word) {
           return has_key(piece.tokens, word) || std::ranges::count(kFormat, word);
         });
}

// Whether the clause only goes back over the question: "He began with 3 and bought 4", or "Today is
// 4 May" when tomorrow was asked for.
bool retells(const Piece& piece, const Question& question) {
  const Token& subject = piece.tokens[0];
  if (question.asks == Asks::time) {
    return subject.given && subject.is_content() && at(piece.tokens, 1).is(kCopula) &&
           std::ranges::find(question.asked, subject.key) == question.asked.end();
  }
  return figures(piece) > 1 && !has_symbol(piece.tokens, "=") &&
         std::ranges::all_of(piece.tokens,
                             [](auto& token) { return token.given || !token.is_value(); });
}

// "So that is my advice", or "So it failed" when why it failed was asked.
bool only_signs_off(const Piece& piece, const Question& question) {
  const Tokens words = piece.tokens;
  if (question.asks == Asks::yes_or_no || !question.options.empty()) return false;
  if (question.asks == Asks::statement &&
      std::ranges::all_of(words, [](auto& word) { return word.given || !word.is_content(); }))
    return true;
  const Token& subject = at(words, words[0].symbol == ',');
  return (points_back(subject) || subject.letter == 'i') && !has(words, kYes | kNo) &&
         std::ranges::none_of(words, [](auto& word) { return word.is_value() || word.is_name(); });
}

// "## Solution", "Step 1." or "Interesting."
bool is_preamble(const Piece& piece) {
  const Tokens words = piece.tokens;
  return (words[0].symbol == '#' && !at(words, 1).is_value()) ||
         (words[0].is(kPreamble) && words.size() == 1u + at(words, 1).is_value());
}

// Any word has a capital when it opens a reply, so what follows must take it up: "Paris. It is...".
bool is_taken_up(const Token& word, std::span<const Piece> rest) {
  const Token& next = rest[0].tokens[0];
  return next.is(kPronoun | kAside | kPreamble) || rest[0].resumes ||
         std::ranges::any_of(rest, [&](auto& piece) { return has_key(piece.tokens, word.key); });
}

// Whether the first piece is a "Paris." or "18." before the reasons for it.
bool stands_alone(Tokens reply, std::span<const Piece> pieces, const Passage& passage,
                  const Question& question) {
  const Piece& piece = pieces[0];
  if (question.asks == Asks::yes_or_no || has_symbol(piece.tokens, "=")) return false;
  // "Today: 4 May" is the first line of the working.
  if (question.is_sum && has_symbol({reply.data(), piece.tokens.data()}, ":")) return false;
  const Focus focus = find_focus(piece.tokens, passage, question, false);
  if (!focus.bare || focus.terms.empty()) return false;
  const Term& term = focus.terms[0];
  if (question.wants_term() && !question.is_sum) return term.score > kNoScore;
  if (focus.mentions.size() > 1 || term.type == Term::Type::words || term.given) return false;
  return term.type == Term::Type::value ||
         is_taken_up(piece.tokens[term.end - 1], pieces.subspan(1));
}

// The clause whose answer is best placed and which takes up the question most. Earlier is better.
const Piece& most_relevant(std::span<const Piece> pieces, const Passage& passage,
                           const Question& question) {
  const Piece* best = &pieces[0];
  int best_merit = 2 * kNoScore;
  for (std::size_t n = 0; n < std::min(pieces.size(), kClausesTried) && pieces.size() > 1; ++n) {
    const Focus focus = find_focus(pieces[n].tokens, passage, question, false);
    const auto repeated = static_cast<int>(std::ranges::count_if(
        pieces[n].tokens, [](auto& token) { return token.given && token.is_content(); }));
    const bool lacks_figure =
        focus.score == kNoScore && !focus.bare && question.asks == Asks::amount;
    const int fit = focus.terms.empty() || lacks_figure ? kNoScore : std::clamp(focus.score, -2, 5);
    // "The former capital" is not what was asked about.
    const bool shifts = std::ranges::adjacent_find(pieces[n].tokens, [&](auto& word, auto& next) {
                          return word.is(kQualifier) && !word.given && next.key == question.noun;
                        }) != pieces[n].tokens.end();
    const int merit = fit - 6 * shifts + 2 * std::min(repeated, 3) - 2 * static_cast<int>(n) +
                      3 * pieces[n].contrasts + 4 * has_key(pieces[n].tokens, question.noun);
    if (merit > best_merit) best = &pieces[n], best_merit = merit;
  }
  return *best;
}

}  // namespace

Clause answering_clause(Tokens tokens, const Passage& passage, const Question& question,
                        bool is_stated) {
  std::vector<Piece> pieces = split(tokens, question);
  const bool refused = drop_refusals(pieces);
  if (pieces.empty() || is_failure(tokens)) return {};
  if (!is_stated && pieces.size() > 1 && is_preamble(pieces[0])) {
    pieces.erase(pieces.begin(), std::find_if_not(pieces.begin(), pieces.end() - 1, is_preamble));
    // What is left starts at a sentence, with any "although" that no piece holds.
    const Token* start = pieces[0].tokens.data();
    while (start > tokens.data() && !start[-1].among(".!?\n")) --start;
    tokens = {start, std::to_address(tokens.end())};
  }

  // "7 if none broke, otherwise 6" commits to neither.
  if (question.wants_term() && pieces.size() == 2 && has(tokens, kCondition) &&
      pieces[1].tokens[0].spelling == key_of("otherwise"))
    return {};

  const bool unasked = question.asks == Asks::nothing;
  const bool wants_figure = question.asks == Asks::amount || question.asks == Asks::time;
  const Piece& first = pieces[0];
  if (is_stated) {
    const bool equates =
        has_symbol(first.tokens, "=") && figures(first) > 0 && !has_symbol(first.tokens, ",");
    // "Paris, the capital of France"
    const auto comma = std::ranges::find(first.tokens, ',', &Token::symbol);
    const bool glossed = first.tokens.end() - comma > 2 && comma[1].is(kArticle) &&
                         !comma[2].capital && comma != first.tokens.begin() && comma[-1].is_name();
    return {glossed ? Tokens(first.tokens.begin(), comma) : first.tokens, false, equates};
  }
  const bool is_outweighed = pieces.size() > 1 && pieces[1].contrasts && question.wants_term();
  if (pieces.size() > 1 && !is_outweighed && stands_alone(tokens, pieces, passage, question))
    return {first.tokens};

  // A conclusion may be followed by one closing remark.
  const Piece* conclusion = nullptr;
  for (const Piece& piece : std::span(pieces).last(std::min<std::size_t>(pieces.size(), 2))) {
    if (piece.concludes && !only_signs_off(piece, question)) conclusion = &piece;
  }
  const bool equates =
      (unasked || question.asks == Asks::thing) && std::ranges::any_of(pieces, is_equation);
  const bool calculates = equates || (wants_figure && (question.is_sum || has_symbol(tokens, "=")));
  if (calculates && pieces.size() > 1 && !conclusion && figures(first) &&
      retells(pieces.back(), question))
    pieces.pop_back();
  // Where days are being worked out, a year or a count is only a step.
  const bool wants_day = question.asks == Asks::time && question.date_order != DateOrder::unknown;
  const auto has_figure = [&](const Piece& piece) {
    return std::ranges::any_of(piece.tokens, [&](const Token& token) {
      if (!token.is_value() || question.asks != Asks::time) return token.is_value();
      return wants_day ? passage.value_of(token).day > 0 : is_moment(passage.value_of(token));
    });
  };
  const auto last_figure = std::ranges::find_if(pieces.rbegin(), pieces.rend(), has_figure);
  // A "so" is only a step if the working goes on to a new figure.
  if (calculates && conclusion && last_figure != pieces.rend() && &*last_figure > conclusion) {
    const Tokens ending =
        conclusion->tokens.last(std::min(conclusion->tokens.size(), kLongestStep));
    const bool is_new = std::ranges::any_of(last_figure->tokens, [&](const Token& token) {
      return token.is_value() && !token.given && !has_key(ending, token.key);
    });
    if (!has_figure(*conclusion) || (is_new && (wants_day || !points_back(last_figure->tokens[0]))))
      conclusion = nullptr;
  }
  if (wants_day && !conclusion) {
    for (const Piece& piece : std::views::reverse(pieces)) {
      if (gives_asked_date(piece, passage, question)) return {piece.tokens, false, true};
    }
  }
  if (calculates && last_figure != pieces.rend() && !(conclusion && !figures(*conclusion)) &&
      (pieces.size() > 1 || wants_figure || !has_symbol(tokens, ","))) {
    const Piece& result =
        conclusion && has_figure(*conclusion) && !has_symbol(last_figure->tokens, "=")
            ? *conclusion
            : *last_figure;
    return {result.tokens, result.concludes, true};
  }
  if (conclusion && (pieces.size() > 1 || !unasked)) {
    const bool adds_up =
        unasked && figures(*conclusion) == 1 && std::ranges::count_if(pieces, figures) > 1;
    return {conclusion->tokens, true, adds_up};
  }
  if (!question.wants_term()) return {refused ? first.tokens : tokens};
  return {most_relevant(pieces, passage, question).tokens};
}

}  // namespace dissensus::claims
