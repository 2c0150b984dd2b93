#include "claims/focus.hpp"

#include "claims/advice.hpp"

namespace dissensus::claims {
namespace {

using Type = Term::Type;

// Past these sizes an answer is compared as a sentence, which keeps matching linear.
constexpr std::size_t kMostTerms = 32;
constexpr std::size_t kLongestTerm = 16;
constexpr std::size_t kMostBareTerms = 4;

// "It is", "I think", "That would be", "in"
bool only_introduces(Tokens lead) {
  return std::ranges::all_of(lead, [&](const Token& token) {
    return token.is(kFiller | kArticle | kCourtesy | kConclusion | kContrast | kLight | kCopula |
                    kIntroducer) ||
           token.among(".,:;\"'([{$\n-*#");
  });
}

// Whether nothing but "It is" or "I think" stands around the terms.
bool is_bare(Tokens clause, Terms terms, const Question& question) {
  if (terms.empty() || terms.size() > kMostTerms) return false;
  if (!question.wants_term() && !only_introduces(clause.first(terms[0].begin))) return false;
  std::size_t parts = 0;
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const bool listed = terms[n].list != n || (n && at(clause, terms[n].begin - 1).among(",\n"));
    parts += !terms[n].bracketed && !terms[n].denied && !listed;
  }
  for (std::size_t i = terms[0].begin; i < clause.size(); ++i) {
    const Token& token = clause[i];
    const bool acts = token.is(kVerb | kParticiple) && terms.size() > 1 && i + 1 < clause.size();
    if ((token.is(kCopula | kAuxiliary) || acts) && !token.capital) return false;
    // "Dogs not allowed" and "Stop the server" are sentences, whose verbs the tables lack.
    const bool goes_on = negates(token) || (token.is(kArticle) && !at(clause, i + 1).capital &&
                                            !at(clause, i - 1).is_value());
    if (goes_on && at(clause, i - 1).is_content() && !question.wants_term()) return false;
    const bool adds = token.is_symbol()
                          ? !token.among(".,;:!?\"'()[]{}\n-$=/&")
                          : token.is(kPronoun | kFunction) ||
                                (i >= terms.back().end && !token.is(kFiller | kLight | kCourtesy));
    if (adds && !token.is(kAnd) && !question.wants_term()) return false;
  }
  const bool repeats = std::ranges::any_of(terms, &Term::given) && parts > 2;
  return !repeats && parts <= kMostBareTerms;
}

// The figure that a calculation ends in: after its last "=", else the likeliest, else the last.
std::size_t result_of(Tokens clause, Terms terms, const Passage& passage) {
  std::size_t last = terms.size(), equated = terms.size(), best = terms.size();
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Term& term = terms[n];
    if (term.type != Type::value || term.denied || term.bracketed) continue;
    last = n;
    // Dates are worked out in words: "7 days after 4 May is 11 May".
    const bool is_date = passage.value_of(clause[term.begin]).kind == Value::Kind::date;
    if (at(clause, term.begin - 1).symbol == '=' ||
        (is_date && term.score > kNoScore && !term.link))
      equated = n;
    if (term.score > kNoScore && (best == terms.size() || term.score > terms[best].score)) best = n;
  }
  return equated < terms.size() ? equated : best < terms.size() ? best : last;
}

std::size_t likeliest(Terms terms, const Question& question) {
  const auto best = std::ranges::max_element(terms, {}, &Term::score);
  // Words are taken for the answer only where the grammar says so; names need less.
  const int needed = question.asks == Asks::thing ? kFirmScore
                     : best->type == Type::value  ? kNoScore + 1
                                                  : -kFirmScore;
  return best->score >= needed ? static_cast<std::size_t>(best - terms.begin()) : terms.size();
}

bool is_denial(Tokens clause, const Question& question) {
  for (std::size_t i = 1; i < clause.size() && !question.negated; ++i) {
    if (negates(clause[i]) && clause[i - 1].is(kCopula | kAuxiliary)) return true;
  }
  return false;
}

// The term at `n` with the rest of its list, and for words, with what completes them: "to invest
// in gold" is not "to invest".
std::vector<Term> gather(Tokens clause, Terms terms, std::size_t n) {
  std::vector<Term> gathered = {terms[n]};
  for (++n; n < terms.size(); ++n) {
    if (terms[n].bracketed) continue;
    const Tokens gap = clause.subspan(terms[n - 1].end, terms[n].begin - terms[n - 1].end);
    const bool completes = gathered[0].type == Type::words && gathered[0].begin > 1 &&
                           !has_symbol(gap, ",(\"") && !has(gap, kCopula | kAuxiliary | kFunction);
    if (terms[n].list != gathered.back().list && !completes) break;
    if (!terms[n].given || terms[n].list == gathered[0].list) gathered.push_back(terms[n]);
  }
  return gathered;
}

// Sets aside the region that follows a place.
void find_place(Tokens clause, Focus& focus) {
  const Term& first = focus.terms[0];
  const bool listed = focus.terms.size() > 1 && focus.terms[1].list == first.list;
  if (first.type != Type::name || listed || at(clause, first.end).symbol != ',' ||
      !at(clause, first.end + 1).is_name())
    return;
  focus.place = clause[first.end + 1].key;
  if (focus.terms.size() <= 3) focus.terms.resize(1);
}

}  // namespace

Focus find_focus(Tokens clause, const Passage& passage, const Question& question, bool is_result) {
  Focus focus;
  focus.mentions = find_terms(clause, question);
  const Terms terms = focus.mentions;
  focus.bare = is_bare(clause, terms, question);
  const bool any_new =
      std::ranges::any_of(terms, [](auto& term) { return !term.given && !term.bracketed; });
  const auto is_offered = [&](const Term& term) {
    const bool is_foil = term.landmark && term.type == Type::name && terms[0].type == Type::name &&
                         term.begin > terms[0].begin && question.wants_term();  // "X over Y"
    return !term.bracketed && !term.denied && !is_foil && (!term.given || !any_new);
  };
  focus.denied = !terms.empty() && (std::ranges::none_of(terms, is_offered) ||
                                    (!focus.bare && is_denial(clause, question)));
  if (terms.empty() || focus.denied || !(focus.bare || question.wants_term() || is_result))
    return focus;
  // "Mars is smaller" does not say which is larger.
  if (!focus.bare && question.is_opposed_by(clause)) return focus;
  // Advice names things in order to say what to do with them, so no term can stand for it.
  const Token* action = is_result || question.is_sum ? nullptr : advised_action(clause);
  if (action && !action->given && !action->is(kChoosing)) return focus;

  score_terms(clause, focus.mentions, passage, question);
  const bool picks = question.wants_term() && !(focus.bare && question.asks == Asks::thing);
  const std::size_t n = is_result ? result_of(clause, terms, passage)
                        : picks   ? likeliest(terms, question)
                                  : terms.size();
  if (question.wants_both && n < terms.size()) {
    std::ranges::copy_if(terms, std::back_inserter(focus.terms),
                         [](auto& term) { return term.score > -kFirmScore; });
  } else if (n < terms.size() &&
             (!focus.bare || terms[n].score >= 0 || terms[n].type == Type::value)) {
    focus.terms = gather(clause, terms, n), focus.score = is_result ? -kNoScore : terms[n].score;
  } else if (any_new || focus.bare) {
    std::ranges::copy_if(terms, std::back_inserter(focus.terms), is_offered);
    // "5 apples" is a number; what it counts is checked beside it.
    const auto counted = [](const Term& term) {
      return term.type == Type::words && (!term.link || term.link == key_of("per"));
    };
    if (focus.bare && focus.terms[0].type == Type::value &&
        focus.terms.back().end <= focus.terms[0].end + kMostCountedWords &&
        !has(clause, kAnd | kOr) &&
        !has_symbol(clause.first(focus.terms.back().end).subspan(focus.terms[0].end), ",") &&
        std::all_of(focus.terms.begin() + 1, focus.terms.end(), counted)) {
      focus.terms.resize(1);
    }
  }
  const auto is_long = [](const Term& term) { return term.end - term.begin > kLongestTerm; };
  if (focus.terms.size() > kMostTerms || std::ranges::any_of(focus.terms, is_long))
    focus.terms.clear();
  if (!focus.terms.empty() && question.asks == Asks::place) find_place(clause, focus);
  return focus;
}

}  // namespace dissensus::claims
