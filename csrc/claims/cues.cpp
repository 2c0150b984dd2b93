#include "claims/cues.hpp"

namespace dissensus::claims {
namespace {

using Type = Term::Type;

// How far the rules look for the words that introduce a term, or for its verb.
constexpr std::size_t kNearby = 8;

// Where a term stands in its clause.
struct Site {
  const Term& term;
  Tokens words;
  const Question& question;
  const Token& before;    // just before the term
  const Token& opener;    // before any article and describing words: the "by" of "by the poet X"
  const Token& verb;      // the last verb before the term
  const Token& after;     // just after the term, or after the list that it starts
  const Token& own_verb;  // the verb whose subject it is
  const Value* value;
  bool in_preamble;       // "In 1990, ..."
  bool follows_question;  // the words before it repeat the question

  bool is_off_topic;  // the clause neither repeats the question nor calls anything the answer

  bool asks(Asks kind) const { return question.asks == kind; }
  bool is_name() const { return term.type == Type::name; }
  bool is_subject() const { return !own_verb.is_symbol(); }
  bool opens_with(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::any_of(spellings,
                               [&](auto word) { return opener.spelling == key_of(word); });
  }
  bool modifies() const {
    return after.is_content() && !after.capital && !after.is_value() && !is_verb(after) &&
           !after.is(kLight) && !is_subject();
  }
};

struct Cue {
  int weight;
  bool (*holds)(const Site&);
};

constexpr Cue kCues[] = {
    // "... is Paris", "called Paris"
    {4, [](const Site& s) { return s.opener.is(kCopula | kNaming) || s.opener.among(":="); }},
    // "written by Austen"
    {4,
     [](const Site& s) {
       return s.opens_with({"by"}) && !s.value && (s.asks(Asks::person) || s.verb.given);
     }},
    // "Austen wrote it", but not "Italy was beaten"
    {3,
     [](const Site& s) {
       return s.is_subject() &&
              (!s.own_verb.is(kParticiple) || !s.after.is(kCopula) || s.own_verb.given);
     }},
    // "in Paris", "on 4 May"
    {3,
     [](const Site& s) {
       return (s.asks(Asks::place) || s.asks(Asks::time)) &&
              s.opens_with({"in", "on", "at", "from", "to"});
     }},
    // "invented the telephone", "the currency of Peru"
    {3,
     [](const Site& s) {
       return s.follows_question && s.opener.given && !s.opener.is(kCopula | kAnd) &&
              !s.is_subject() && !s.opens_with({"in", "on", "at", "by"});
     }},
    // It goes with the question's own verb.
    {2,
     [](const Site& s) {
       return s.is_subject() ? s.own_verb.given && !s.own_verb.is(kCopula) : s.verb.given;
     }},
    {1, [](const Site& s) { return s.opens_with({"by"}) && s.verb.given; }},
    // "built in 1961", when the question is about its fall
    {-2,
     [](const Site& s) {
       return !s.is_subject() && !s.verb.is_symbol() && !s.verb.given && s.verb.is(kParticiple) &&
              s.opener.is(kPreposition);
     }},
    // "**Paris**"
    {6, [](const Site& s) { return s.words[0].bold; }},
    // "7 continents", when continents were asked about
    {3,
     [](const Site& s) {
       return s.value && s.asks(Asks::amount) && s.after.given && s.after.is_content();
     }},
    // A name or a figure is a likelier answer than other words.
    {2, [](const Site& s) { return s.asks(Asks::thing) && s.term.type != Type::words; }},
    // "the series Neighbours", when a series was asked for
    {2,
     [](const Site& s) {
       return s.asks(Asks::thing) && s.is_name() && s.before.given && s.before.is_content();
     }},

    // "Italy's goalkeeper"
    {-7, [](const Site& s) { return s.term.is_owner && !s.question.wants_owner; }},
    // "the German physicist"
    {-6, [](const Site& s) { return s.is_name() && s.modifies() && !s.after.given; }},
    // "the Australian series"
    {-2, [](const Site& s) { return s.is_name() && s.modifies() && s.after.given; }},
    // "the FIFA World Cup", when the question is about the World Cup
    {-5,
     [](const Site& s) {
       const auto repeats = std::ranges::count_if(s.words, [](auto& word) {
         return word.given && word.is_content() && !word.is(kTitle | kPlace | kPerson);
       });
       return s.is_name() && (repeats >= 2 || (repeats == 1 && s.words.size() == 2 &&
                                               !s.asks(Asks::thing) && !s.asks(Asks::person)));
     }},
    // "MySQL is a poor choice" says something about MySQL, but not that it is the answer.
    {-8, [](const Site& s) { return s.is_subject() && s.own_verb.is(kCopula) && s.is_off_topic; }},
    // Setting the scene
    {-4, [](const Site& s) { return s.in_preamble && !s.asks(Asks::time); }},
    {-3,
     [](const Site& s) {
       return s.asks(Asks::person) &&
              s.opens_with({"in", "on", "at", "of", "for", "during", "from"});
     }},
    {-4,
     [](const Site& s) {
       return s.value && s.value->year && !s.asks(Asks::time) &&
              s.opens_with({"in", "on", "of", "since"});
     }},
    {-4, [](const Site& s) { return s.term.landmark; }},
    // "first shown in 1984"; "one day later"
    {-6,
     [](const Site& s) {
       return s.value && s.words[0].is(kOrdinal) && !s.value->unit.dimension &&
              !s.after.is_symbol();
     }},
    {-5, [](const Site& s) { return s.value && s.asks(Asks::time) && !is_moment(*s.value); }},
    // "Season 7 has 7 episodes"
    {-6, [](const Site& s) { return s.term.given; }},
    // A verb, or an adverb
    {-4,
     [](const Site& s) {
       return s.term.type == Type::words && s.words.size() == 1 && is_verb(s.words[0]) &&
              !s.after.is_symbol();
     }},
};

bool is_wanted(const Term& term, Asks asks) {
  const bool may_recur = term.type == Type::value && asks == Asks::amount;
  if ((term.given && !may_recur) || term.denied || term.bracketed) return false;
  if (asks == Asks::person || asks == Asks::place) return term.type == Type::name;
  return (asks != Asks::time && asks != Asks::amount) || term.type == Type::value;
}

bool acts(const Token& token) {
  return !token.capital && (token.is(kVerb | kParticiple) ||
                            (token.given && token.text.ends_with('s') && token.is_content()));
}

const Token& opener_of(Tokens clause, const Term& term) {
  std::size_t i = term.begin - 1;
  const auto describes = [&](const Token& token) {
    const bool adjective = term.type == Type::name && token.is_content() &&
                           !token.is(kLight | kVerb | kParticiple) &&
                           (!token.given || token.is(kPerson | kPlace));
    return adjective || token.is(kArticle | kFiller) || token.among("\"'");
  };
  while (term.begin - i < kNearby && describes(at(clause, i))) --i;
  return at(clause, i);
}

// The verb that follows a subject ending at `end`, past any remark between commas or brackets.
const Token& verb_after(Tokens clause, std::size_t end) {
  std::size_t i = end + at(clause, end).among("\"'");
  if (at(clause, i).among(",(")) {
    const char close = clause[i].symbol == ',' ? ',' : ')';
    for (++i; i < end + 3 * kNearby && at(clause, i - 1 + (i == end + 1)).symbol != close;) ++i;
  }
  while (i < end + 4 * kNearby && at(clause, i).is(kFiller | kAuxiliary) &&
         !at(clause, i + 1).is(kArticle))
    ++i;
  const Token &first = at(clause, i), &second = at(clause, i + 1);
  if (first.is(kCopula)) return second.is(kParticiple) && !second.is(kLight) ? second : first;
  return acts(first) || first.is(kAuxiliary) ? first : at(clause, clause.size());
}

}  // namespace

void score_terms(Tokens clause, std::span<Term> terms, const Passage& passage,
                 const Question& question) {
  const Token& nothing = at(clause, clause.size());
  const bool has_preamble = at(clause, 0).is(kPreposition) ||
                            (at(clause, 0).is(kParticiple) && at(clause, 1).is(kPreposition));
  const auto comma = std::ranges::find(clause, ',', &Token::symbol);
  const auto preamble =
      static_cast<std::size_t>(has_preamble && comma != clause.end() ? comma - clause.begin() : 0);

  const bool is_off_topic = std::ranges::none_of(clause, [](auto& token) {
    return (token.is_content() && token.given) || token.is(kYes | kLight | kComparison);
  });

  const Token* verb = &nothing;
  bool verb_seen = false, any_given = false;
  std::size_t scanned = 0;
  for (std::size_t n = 0; n < terms.size(); ++n) {
    Term& term = terms[n];
    for (; scanned < term.begin; ++scanned) {
      const Token& token = clause[scanned];
      if (scanned == preamble && preamble) verb = &nothing, verb_seen = false;
      if (token.is(kVerb | kParticiple) && !token.is(kLight)) verb = &token;
      verb_seen |=
          (token.is(kCopula | kAuxiliary | kVerb) || token.is(kParticiple)) && !token.capital;
      any_given |= token.given && token.is_content();
    }
    term.score = kNoScore;
    if (!is_wanted(term, question.asks)) continue;
    if (term.list != n && terms[term.list].score != kNoScore) {
      term.score = terms[term.list].score;
      continue;
    }
    std::size_t last = n;
    while (term.list == n && last + 1 < terms.size() &&
           (terms[last + 1].list == n ||
            (terms[last + 1].bracketed && last + 2 < terms.size() && terms[last + 2].list == n)))
      ++last;
    const Token& opener = opener_of(clause, term);
    const bool may_be_subject =
        !verb_seen && term.begin >= preamble && !opener.is(kPreposition) && !opener.given;
    const std::int32_t value = clause[term.begin].value;
    const Site site{term,
                    term.in(clause),
                    question,
                    at(clause, term.begin - 1),
                    opener,
                    *verb,
                    at(clause, terms[last].end),
                    may_be_subject ? verb_after(clause, terms[last].end) : nothing,
                    value < 0 ? nullptr : &passage.values[static_cast<std::size_t>(value)],
                    term.begin < preamble,
                    any_given,
                    is_off_topic};
    term.score = 0;
    for (const Cue& cue : kCues) term.score += cue.holds(site) ? cue.weight : 0;
  }
}

}  // namespace dissensus::claims
