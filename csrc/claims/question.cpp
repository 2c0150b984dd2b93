#include "claims/question.hpp"

#include <algorithm>

#include "claims/ascii.hpp"
#include "claims/values.hpp"

namespace dissensus::claims {
namespace {

constexpr std::size_t kMostAskedWords = 64;

constexpr std::pair<Roles, Asks> kQuestionWords[] = {
    {kAsksPerson, Asks::person}, {kAsksPlace, Asks::place},      {kAsksTime, Asks::time},
    {kAsksAmount, Asks::amount}, {kAsksReason, Asks::statement}, {kAsksThing, Asks::thing}};
constexpr Roles kAsks =
    kAsksPerson | kAsksPlace | kAsksTime | kAsksAmount | kAsksReason | kAsksThing;

// "Which actor", "what is the capital"
constexpr std::pair<Roles, Asks> kNouns[] = {{kPerson, Asks::person},
                                             {kPlace, Asks::place},
                                             {kTime, Asks::time},
                                             {kAmount, Asks::amount},
                                             {kAsksReason, Asks::statement}};

// The places of the labels in "(A) ... (B) ...", "A. ...", "A) ..." or "A: ...".
std::vector<std::size_t> option_labels(std::string_view text) {
  std::vector<std::size_t> labels;
  for (std::size_t i = 0; i + 2 < text.size(); ++i) {
    const char mark = text[i + 1], before = i ? text[i - 1] : '\n';
    if (!is_alpha(text[i]) || (mark != ')' && mark != '.' && mark != ':' && mark != ']')) continue;
    if (std::string_view("\n ([*").find(before) == text.npos) continue;
    if (mark == '.' && (is_lower(text[i]) ? before != '\n' : is_alpha(text[i + 2]))) continue;
    const auto index = static_cast<std::size_t>(to_lower(text[i]) - 'a');
    if (index == 0 && labels.size() < 2) labels.clear();
    if (index == labels.size()) labels.push_back(i);
  }
  if (labels.size() < 2) labels.clear();
  return labels;
}

// The sentence that asks: the last with a question mark, else the last with a question word.
Tokens asking_sentence(Tokens tokens) {
  Tokens best = tokens;
  int best_rank = 0;
  for (std::size_t begin = 0, i = 0; i <= tokens.size(); ++i) {
    if (i < tokens.size() && !tokens[i].among(".?!\n")) continue;
    const Tokens sentence = tokens.subspan(begin, i - begin);
    const bool asks = std::ranges::any_of(sentence, [](auto& token) { return token.is(kAsks); });
    const int rank = 2 * (at(tokens, i).symbol == '?') + asks;
    if (rank && std::min(rank, 2) >= best_rank && !sentence.empty()) {
      best = sentence, best_rank = std::min(rank, 2);
    }
    begin = i + 1;
  }
  return best;
}

Asks kind_of_thing(Tokens after) {
  if (at(after, 0).is(kAuxiliary)) {
    // "What should we do?" wants a sentence; "What does DNA stand for?" does not.
    const auto is_do = [](const Token& token) { return token.spelling == key_of("do"); };
    return std::ranges::any_of(after.subspan(1), is_do) ? Asks::statement : Asks::thing;
  }
  Asks asks = Asks::thing;
  bool in_noun = false;
  for (const Token& token : after.first(std::min<std::size_t>(after.size(), 10))) {
    if (token.is(kNaming)) continue;
    if (in_noun && (token.is(kGrammar & ~kAnd) || token.is(kVerb | kParticiple)) &&
        !(token.text.ends_with('s') && token.glued)) {
      break;
    }
    in_noun |= token.is_content();
    for (const auto& [role, kind] : kNouns) {
      if (token.is(role)) asks = kind;
    }
  }
  return asks;
}

Asks what_is_asked(Tokens sentence) {
  // A question word inside a sentence may only open a clause: "the man who", "when it rains".
  std::size_t word = sentence.size();
  for (std::size_t i = 0; i < sentence.size(); ++i) {
    if (!sentence[i].is(kAsks) || (!sentence[i].is(kFunction) && i > 1)) continue;
    const Token& earlier = at(sentence, word);
    const bool leads = word <= 1 && !(earlier.is(kAsksTime) && at(sentence, i - 1).among(","));
    const bool outranks =
        earlier.is(kAsksThing | kAsksAmount) && !sentence[i].is(kAsksThing | kAsksAmount);
    if (word == sentence.size() || (!leads && !outranks)) word = i;
  }
  if (word == sentence.size()) {
    if (has(sentence, kYes) && has(sentence, kNo)) return Asks::yes_or_no;
    if (at(sentence, 0).is(kCopula | kAuxiliary))
      return has(sentence, kOr) ? Asks::thing : Asks::yes_or_no;
    // "The capital of Peru" asks for a thing. In another language, nothing can be assumed.
    return at(sentence, 0).is(kArticle) || has(sentence, kCopula | kPreposition)
               ? kind_of_thing(sentence)
               : Asks::statement;
  }
  if (sentence.back().spelling == key_of("known")) return Asks::thing;  // "How is he better known?"
  for (const auto& [role, asks] : kQuestionWords) {
    if (!sentence[word].is(role)) continue;
    return asks == Asks::thing ? kind_of_thing(sentence.subspan(word + 1)) : asks;
  }
  return Asks::statement;
}

// Pasted text loses the superscript of its footnotes, which turns 1907¹ into 19071.
void drop_footnote(Token& token, Passage& passage) {
  Value& value = passage.values[static_cast<std::size_t>(token.value)];
  const bool fits = (token.text.size() == 5 || token.text.size() == 6) &&
                    std::ranges::all_of(token.text, is_digit);
  if (!fits ||
      at(passage.tokens, static_cast<std::size_t>(&token - passage.tokens.data()) + 1).symbol !=
          '.' ||
      token.text.back() == '0' || token.text >= "21")
    return;
  token.text = token.text.substr(0, 4);
  value.amount = Exact::parse(token.text), value.year = value.amount.integer(),
  token.key = key_of(value);
}

}  // namespace

std::vector<Key> option_words(Tokens tokens) {
  std::vector<Key> words;
  for (const Token& token : tokens) {
    const bool is_punctuation = token.among(".,;:!?\"'()[]{}$\n");
    if (!is_punctuation && !token.is(kArticle)) words.push_back(token.key);
  }
  return words;
}

Question::Question(std::string_view text, const Vocabulary& known) : vocabulary(known) {
  if (trim(text).empty()) return;
  if (text.find("MM/DD") != text.npos || text.find("mm/dd") != text.npos) {
    date_order = DateOrder::month_first;
  } else if (text.find("DD/MM") != text.npos || text.find("dd/mm") != text.npos) {
    date_order = DateOrder::day_first;
  }

  const std::vector<std::size_t> labels = option_labels(text);
  for (std::size_t n = 0; n < labels.size(); ++n) {
    const std::size_t begin = labels[n] + 2,
                      end = n + 1 < labels.size() ? labels[n + 1] : text.size();
    const std::string_view option = trim(text.substr(begin, end - begin));
    options.push_back(option_words(read(option.substr(0, option.find('\n'))).tokens));
  }

  const Passage passage = read(labels.empty() ? text : text.substr(0, labels[0]));
  const Tokens tokens = passage.tokens, sentence = asking_sentence(tokens);
  asks = what_is_asked(sentence);
  const bool has_premises = sentence.size() + 1 < tokens.size();
  is_sum = (has_premises && passage.values.size() >= (asks == Asks::time ? 1 : 2)) ||
           date_order != DateOrder::unknown;
  for (const Token& token : sentence) {
    negated |= token.is(kNegator) && &token != &sentence.back();
    if (token.is_content() && !token.is(kLight)) asked.push_back(token.key);
    wants_owner |=
        token.spelling == key_of("whose") || (token.is(kPossessive) && &token == &at(sentence, 1));
  }
  if (at(sentence, 0).is(kAsksThing) && !asked.empty()) noun = asked[0];
  wants_example = has(sentence.first(std::min<std::size_t>(sentence.size(), 5)), kExample);
  wants_both = asks == Asks::time && at(sentence, sentence.size() - 2).is(kAnd) &&
               sentence.back().is(kVerb | kParticiple);
  if (asked.size() > kMostAskedWords) asked.resize(kMostAskedWords);

  // In "Which is larger, Mars or Venus?" the alternatives are answers, not repeats.
  std::vector<Key> alternatives;
  const auto last_or = std::ranges::find_if(sentence.rbegin(), sentence.rend(),
                                            [](auto& token) { return token.is(kOr); });
  if (last_or != sentence.rend() && last_or - sentence.rbegin() <= 4) {
    const auto after = static_cast<std::size_t>(last_or - sentence.rbegin());
    std::size_t i = sentence.size() - after - 1;
    for (const Token& token : sentence.last(after)) alternatives.push_back(token.key);
    do alternatives.push_back(at(sentence, --i).key);
    while (alternatives.size() < 24 && at(sentence, i - 1).capital && !sentence[i - 1].opens);
  }
  for (const Token& token : tokens) {
    if (token.is_symbol() || std::ranges::find(alternatives, token.key) != alternatives.end())
      continue;
    words.push_back(token.key);
  }
  std::ranges::sort(words);
}

bool Question::mentions(Key key) const { return std::ranges::binary_search(words, key); }

bool Question::is_opposed_by(Tokens clause) const {
  return std::ranges::any_of(clause, [&](const Token& token) {
    const Entry* entry = token.given || token.capital ? nullptr : vocabulary.find(token.key);
    return entry && std::ranges::any_of(entry->opposites, [&](Key opposite) {
             return std::ranges::find(asked, opposite) != asked.end() && !has_key(clause, opposite);
           });
  });
}

Passage Question::read(std::string_view reply) const {
  Passage passage = read_passage(reply, vocabulary, date_order);
  for (Token& token : passage.tokens) {
    if (asks == Asks::time && token.is_value()) drop_footnote(token, passage);
    token.given = !token.is_symbol() && mentions(token.key);
  }
  return passage;
}

}  // namespace dissensus::claims
