#include "claims/match.hpp"

#include "claims/statements.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;
using Type = Term::Type;

// Without a question, "The capital is Paris" and "She makes $18" still state a short answer.
const Term* sole_answer(const Claim& path, Type wanted) {
  const Terms terms = path.focus.mentions;
  if (terms.empty() || has(path.clause, kNegator | kConcession | kHearsay)) return nullptr;
  if (wanted == Type::value) {
    if (std::ranges::count(terms, Type::value, &Term::type) != 1) return nullptr;
    const Term& figure = *std::ranges::find(terms, Type::value, &Term::type);
    const Token& before = at(path.clause, figure.begin - 1);
    const bool is_object =
        before.is(kCopula | kVerb | kParticiple | kAuxiliary) || before.among(":=") ||
        (before.is(kIntroducer) && is_moment(path.passage.value_of(path.clause[figure.begin])));
    return is_object && !has(path.clause, kComparison | kNo) ? &figure : nullptr;
  }
  const auto is_the = [&](std::size_t i) { return at(path.clause, i).spelling == key_of("the"); };
  const Term &first = terms.front(), &last = terms.back();
  if (first.type == Type::name && at(path.clause, first.end).is(kCopula) && is_the(first.end + 1))
    return &first;
  return last.type == Type::name && is_the(0) && at(path.clause, last.begin - 1).is(kCopula)
             ? &last
             : nullptr;
}

bool is_focus(const Claim& path, const Term& mention) {
  return std::ranges::find(path.focus.terms, mention.begin, &Term::begin) != path.focus.terms.end();
}

// Whether the path offers this mention as its answer, or might for all that the grammar shows.
bool is_offered(const Claim& path, const Term& mention) {
  // Where the path's focus is all that it says, a term that looks like no answer is none.
  const bool is_doubtful = path.focus.score == kNoScore && !path.focus.bare &&
                           mention.type == Type::name && mention.score > kNoScore &&
                           mention.score < 0 && mention.begin == 0;
  if (is_doubtful) return false;
  if (is_focus(path, mention)) return true;
  if (mention.given || mention.denied) return false;
  if (mention.restates == path.focus.terms.front().list) return true;
  if (path.focus.score == kNoScore) return true;
  if (mention.bracketed || mention.score <= -kFirmScore) return false;
  if (mention.type != path.focus.terms.front().type) return !path.focus.bare;
  return mention.type == Type::words ||
         (mention.type == Type::name && path.focus.score < kFirmScore &&
          mention.score + 1 >= path.focus.score);
}

bool is_direction(Key link) { return link == key_of("from") || link == key_of("to"); }

// Whether the mentions that matched the claim's terms stand to each other as those terms do.
Reason check_roles(Terms terms, std::span<const Term* const> matched) {
  if (terms[0].link != matched[0]->link && is_direction(terms[0].link) &&
      is_direction(matched[0]->link))
    return Reason::roles;
  for (std::size_t n = 1; n < terms.size(); ++n) {
    if (terms[n].list == terms[n - 1].list) continue;
    if (matched[n]->begin < matched[n - 1]->begin) return Reason::roles;
    if (matched[n]->link != terms[n].link) return Reason::wording;
  }
  return Reason::agrees;
}

// Whether the path says more than the claim in a way that changes the answer.
Reason check_leftovers(const Claim& path, const Claim& claim, std::span<const Term* const> matched,
                       const Question& question) {
  const auto is_matched = [&](const Term& term) {
    return std::ranges::find(matched, term.begin, &Term::begin) != matched.end();
  };
  // "Paris and Lyon" and "Paris or Lyon" do not say "Paris".
  bool hedges = false;
  for (const Term& other : path.focus.mentions) {
    if (other.given || std::ranges::find(matched, other.list, &Term::list) == matched.end())
      continue;
    if (!is_matched(other) && !(other.is_example || question.wants_example)) return Reason::list;
    hedges |= other.alternative;
  }
  if (hedges != std::ranges::any_of(claim.focus.terms, &Term::alternative)) return Reason::list;
  if (matched.back()->is_owner && !question.wants_owner && !claim.focus.terms.back().is_owner)
    return Reason::roles;
  if (!path.focus.bare || !is_focus(path, *matched[0])) return Reason::agrees;
  for (const Term& term : path.focus.terms) {
    const bool describes = question.wants_term() && term.type == Type::words &&
                           term.end == matched[0]->begin && matched[0]->type == Type::name &&
                           !path.clause[term.begin].is(kQualifier);
    const bool credits = question.wants_term() && term.type == Type::name &&
                         term.link == key_of("by");  // "Emma by Austen"
    if (!is_matched(term) && !describes && !credits && term.list != matched[0]->list)
      return Reason::wording;
  }
  return Reason::agrees;
}

// "Paris (France)" and "Paris (Texas)"
bool glosses_conflict(const Claim& a, const Claim& b) {
  const auto has_its_own = [](const Claim& one, const Claim& other) {
    const Terms terms = one.focus.mentions;
    return one.focus.bare && terms.size() == 2 && terms[1].bracketed &&
           terms[1].type == Type::name && !has_key(other.clause, one.clause[terms[1].begin].key);
  };
  return has_its_own(a, b) && has_its_own(b, a);
}

Match match_terms(const Claim& path, const Claim& claim, const Question& question) {
  Terms mentions = path.focus.mentions;
  const bool is_sentence = path.kind == Kind::statement;
  if (is_sentence) {
    const bool may_state_it = claim.focus.bare && question.asks == Asks::nothing;
    const Term* sole = may_state_it ? sole_answer(path, claim.focus.terms[0].type) : nullptr;
    if (!sole) return {Reason::wording};
    mentions = {sole, 1};
  }

  Key refinement = 0;
  std::vector<const Term*> matched;
  for (const Term& term : claim.focus.terms) {
    Match match{Reason::wording};
    for (const Term& mention : mentions) {
      // Once the answer has begun, it may run on past what the path took for its focus.
      const bool counts =
          is_sentence || (matched.empty() ? is_offered(path, mention) : !mention.denied);
      if (!counts || std::ranges::find(matched, &mention) != matched.end()) continue;
      const Match tried = match_term(path, mention, claim, term, question.asks);
      if (tried || match.reason == Reason::wording) match = tried;
      if (!tried) continue;
      matched.push_back(&mention);
      break;
    }
    if (!match) return match;
    // A question that gives the format of a date wants all of it.
    if (match.refinement && question.date_order != DateOrder::unknown) return {Reason::date};
    if (match.refinement) refinement = join(refinement, match.refinement);
  }

  if (const Match roles{check_roles(claim.focus.terms, matched)}; !roles) return roles;
  if (const Match leftovers{check_leftovers(path, claim, matched, question)}; !leftovers)
    return leftovers;
  if (glosses_conflict(path, claim)) return {Reason::name};
  if (path.focus.place) {
    const bool is_region = !is_focus(path, *matched[0]);
    if (!is_region && claim.focus.place && claim.focus.place != path.focus.place)
      return {Reason::name};
    if (!claim.focus.place)
      refinement = is_region ? path.clause[path.focus.terms[0].end - 1].key : path.focus.place;
  }
  if (are_opposed(path.clause, claim.clause, question.vocabulary)) return {Reason::opposite};
  return {Reason::agrees, refinement};
}

}  // namespace

Match supports(const Claim& path, const Claim& claim, const Question& question) {
  if (path.kind == Kind::none || claim.kind == Kind::none) return {Reason::no_claim};
  if (path.is_in_words() && claim.is_in_words()) {
    // Short answers get the closer look of their terms: "William" and "Williams" share a key.
    const bool both_short = path.kind == Kind::terms && claim.kind == Kind::terms &&
                            path.focus.bare && claim.focus.bare;
    const bool same_text = path.text == claim.text;
    if (path.key == claim.key && (same_text || (path.key && !both_short))) return {};
    return claim.kind == Kind::terms ? match_terms(path, claim, question) : Match{Reason::wording};
  }
  if (path.kind == Kind::formula || claim.kind == Kind::formula) {
    return path.kind == claim.kind && path.key == claim.key ? Match{} : Match{Reason::formula};
  }
  if (path.kind != claim.kind) return {Reason::kind};
  if (path.key != claim.key) return {path.kind == Kind::choice ? Reason::choice : Reason::negation};
  if (path.detail && claim.detail && path.detail != claim.detail)
    return {path.kind == Kind::choice ? Reason::name : Reason::wording};
  return {Reason::agrees, claim.detail ? 0 : path.detail};
}

Reason explain(Reason reason, const Claim& path, const Claim& claim, const Question& question) {
  return reason == Reason::wording
             ? why_statements_differ(path.clause, claim.clause, question.vocabulary)
             : reason;
}

}  // namespace dissensus::claims
