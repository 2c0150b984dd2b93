// A choice of letters, and yes or no.
#include <algorithm>
#include <bit>

#include "claims/ascii.hpp"
#include "claims/forms.hpp"
#include "claims/statements.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;
using Letters = std::uint32_t;  // a bit for each, A lowest

// Without the list of options, later letters are more often variables.
constexpr std::size_t kUnlistedOptions = 10;
constexpr std::size_t kLongestOption = 200;

// The names and values that a reply adds to its letter or its "yes".
Key detail_of(Tokens tokens) {
  Key detail = 0;
  for (const Token& token : tokens) {
    if (token.among(".\n")) break;
    if (token.is_value() || token.is_name()) detail = join(detail, token.key);
  }
  return detail;
}

// The order that follows a "yes", as in "Yes. Keep it." or "No, don't delete the file."
Key order_of(Tokens reply) {
  if (!at(reply, 0).is(kYes | kNo) || !at(reply, 1).is_symbol()) return 0;
  const Tokens rest = reply.subspan(std::min<std::size_t>(2, reply.size()));
  const Tokens sentence(
      rest.begin(), std::ranges::find_if(rest, [](auto& token) { return token.among(".,;!\n"); }));
  std::size_t verb = 0;
  while (at(sentence, verb).is(kAuxiliary | kNegator | kCourtesy)) ++verb;
  const bool orders = at(sentence, verb).is_content() && !at(sentence, verb).inflected &&
                      at(sentence, verb + 1).is(kPronoun | kArticle);
  return orders ? statement_key(sentence) : 0;
}

Letters letter_of(const Token& token, const Question& question) {
  const std::size_t count = question.options.empty() ? kUnlistedOptions : question.options.size();
  const auto index = static_cast<std::size_t>(token.letter - 'a');
  return token.letter && index < count ? Letters{1} << index : 0;
}

// "(B)", "[B]", "**B**" or "option B", anywhere.
Letters marked_letter(Tokens tokens, std::size_t i, const Question& question) {
  const bool enclosed = at(tokens, i - 1).among("([{") && at(tokens, i + 1).among(")]}") &&
                        !(tokens[i - 1].glued && at(tokens, i - 2).is_content());
  const bool bold = tokens[i].bold && tokens[i].capital &&
                    (!at(tokens, i + 1).bold || tokens[i].dotted || tokens[i + 1].is_symbol()) &&
                    !at(tokens, i - 1).bold;
  return enclosed || bold ||
                 (at(tokens, i - 1).is(kOption) && (tokens[i].capital || tokens[i].letter != 'a'))
             ? letter_of(tokens[i], question)
             : 0;
}

// The letters that the tokens open with: "B", "It's (B)", "B. Paris", "A and C". Moves `i` past
// them.
Letters opening_letters(Tokens tokens, std::size_t& i, const Question& question, bool& hedged) {
  Letters letters = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const Token &token = tokens[k], &next = at(tokens, k + 1);
    const bool listed = !question.options.empty();
    const bool set_off =
        (!next.text.data() || next.among(listed ? ".,:;!)]}\n-(/$" : ".,:;!)]}\n$") ||
         (next.among("\"'") && next.glued)) ||
        (listed && token.dotted) ||
        (next.is(kAnd | kOr) && letter_of(at(tokens, k + 2), question)) ||
        (listed && token.capital && next.is(kAside | kCopula) &&
         (token.letter != 'i' || next.is(kAside)));
    const bool in_address =
        next.symbol == '.' && at(tokens, k + 2).glued && at(tokens, k + 2).is_content();  // a.com
    if (letter_of(token, question) && !in_address &&
        (set_off || marked_letter(tokens, k, question))) {
      hedged |= letters && std::ranges::any_of(tokens.subspan(i, k - i), [](auto& t) {
                  return t.is(kOr) || t.symbol == '/';
                });
      letters |= letter_of(token, question), i = k + 1;
    } else if (letters ? !token.is(kAnd | kOr | kOption) && !token.among(",/()[]")
                       : negates(token) || (token.is_content() && !token.is(kOption | kLight))) {
      break;
    }
  }
  return letters;
}

// The letters that the tokens mention and do not deny.
Letters mentioned_letters(Tokens tokens, const Question& question) {
  Letters letters = 0, in_sentence = 0;
  bool denied = false;
  for (std::size_t i = 0; i <= tokens.size(); ++i) {
    const Token& token = at(tokens, i);
    if (i == tokens.size() || token.among(".;\n") || token.is(kContrast) ||
        (token.symbol == ',' && !at(tokens, i + 1).is(kAnd))) {
      letters |= std::exchange(in_sentence, 0), denied = false;
    } else if ((negates(token) && !question.negated) || token.is(kNo) ||
               (token.spelling == key_of("except") && !token.given)) {
      denied = true;
      if (at(tokens, i - 1).is(kCopula | kAuxiliary)) in_sentence = 0;  // "(A) is wrong"
    } else if (!denied) {
      const bool ends = token.capital && !token.opens && at(tokens, i + 1).is_symbol() &&
                        at(tokens, i - 1).is(kGrammar | kOption);
      in_sentence |= ends ? letter_of(token, question) : marked_letter(tokens, i, question);
      if (ends && letter_of(token, question) && at(tokens, i - 1).is(kOr | kAnd))
        in_sentence |= letter_of(at(tokens, i - 2), question);  // "either B or D"
    }
  }
  return letters;
}

// The options whose words the tokens hold. Of "good" and "very good", the longer wins.
Letters mentioned_options(Tokens tokens, const Question& question) {
  Letters letters = 0;
  const std::vector<Key> words = option_words(tokens);
  if ((!question.negated && std::ranges::any_of(tokens, negates)) ||
      has(tokens, kComparison | kBound))
    return 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::size_t longest = 0, chosen = 0;
    for (std::size_t n = 0; n < question.options.size(); ++n) {
      const std::vector<Key>& option = question.options[n];
      if (option.size() > longest && option.size() <= std::min(words.size() - i, kLongestOption) &&
          std::equal(option.begin(), option.end(), words.data() + i)) {
        longest = option.size(), chosen = n;
      }
    }
    if (longest) letters |= Letters{1} << chosen, i += longest - 1;
  }
  return letters;
}

void choose(Letters letters, Claim& claim) {
  claim.kind = Kind::choice, claim.key = letters;
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (letters >> (letter - 'A') & 1) (claim.text += claim.text.empty() ? "" : ", ") += letter;
  }
}

// 1 for yes, -1 for no, 0 for neither.
int opening_polarity(Tokens tokens, const Question& question) {
  std::size_t i = 0;
  while (i < tokens.size() && !tokens[i].is(kYes | kNo) && !tokens[i].is_content() &&
         !negates(tokens[i]))
    ++i;
  const bool flipped = at(tokens, i).spelling == key_of("not");
  const Token &word = at(tokens, i + flipped), &next = at(tokens, i + flipped + 1);
  const bool set_off =
      next.is_symbol() || next.is(kAside | kPronoun) ||
      (word.is(kYes) && word.opens && question.asks == Asks::yes_or_no && !next.is(kAnd | kOr));
  if (!word.is(kYes | kNo) || !set_off || next.symbol == '/') return 0;
  return word.is(kYes) != flipped ? 1 : -1;
}

// "Is it safe?" "It is not safe."
int restated_polarity(Tokens tokens, const Question& question) {
  std::vector<Key> words;
  int polarity = 1;
  for (const Token& token : tokens) {
    if (token.among(".\n")) break;
    if (negates(token)) polarity = -polarity;
    if (token.is(kAuxiliary | kPreposition) && !token.is(kSilent) && !token.given) return 0;
    if (token.is_content() && !token.is(kLight)) words.push_back(token.key);
  }
  const bool restates = words.empty() ? at(tokens, 0).is(kPronoun) : words == question.asked;
  return restates && !question.negated ? polarity : 0;
}

}  // namespace

bool read_option(Tokens answer, const Question& question, Claim& claim) {
  if (question.options.empty()) return false;
  const auto option = std::ranges::find(question.options, option_words(answer));
  if (option == question.options.end()) return false;
  return choose(Letters{1} << (option - question.options.begin()), claim), true;
}

bool read_choice(Tokens reply, const Clause& clause, const Question& question, Claim& claim) {
  const bool listed = !question.options.empty();
  const bool concluded = clause.concludes && !has(clause.tokens, kNo | kNegator);
  bool hedged = false;
  std::size_t end = 0;
  Letters letters = concluded ? opening_letters(clause.tokens, end, question, hedged) : 0;
  const Tokens source = letters ? clause.tokens : reply;
  if (!letters) letters = opening_letters(reply, end, question, hedged);
  // "(A) is wrong" opens with a letter too.
  const std::size_t verb = end + at(source, end).is_symbol();
  if (at(source, verb).is(kCopula) && at(source, verb + 1).is(kNo | kNegator) && !question.negated)
    letters = 0;
  if (letters) {
    // "B. Shark" is no answer when the shark is A.
    const auto named = std::ranges::find(question.options, option_words(source.subspan(end)));
    hedged |= named != question.options.end() && !named->empty() &&
              !(letters >> (named - question.options.begin()) & 1);
    if (!hedged) choose(letters, claim);
    if (!listed) claim.detail = detail_of(source.subspan(end));
    return true;
  }
  if (!listed) return false;
  if (read_option(clause.tokens, question, claim)) return true;
  if (concluded) letters = mentioned_letters(clause.tokens, question);
  if (!letters) letters = mentioned_letters(reply, question);
  if (!std::has_single_bit(letters)) letters = mentioned_letters(clause.tokens, question);
  if (!letters) letters = mentioned_options(clause.tokens, question);
  return std::has_single_bit(letters) && (choose(letters, claim), true);
}

bool read_yes_or_no(Tokens reply, const Clause& clause, const Question& question, Claim& claim) {
  const bool asked = question.asks == Asks::yes_or_no;
  if (at(reply, 0).is(kYes | kNo) && at(reply, 1 + at(reply, 1).is_symbol()).is(kCondition))
    return false;
  if (question.wants_term() && at(reply, 0).text == "NO") return false;  // nitric oxide
  int polarity = opening_polarity(clause.tokens, question);
  if (!polarity && asked) polarity = restated_polarity(clause.tokens, question);
  if (!polarity && (asked || !(clause.concludes || at(reply, 0).is(kPreamble))))
    polarity = opening_polarity(reply, question);
  // "Yes, it is not safe" is neither.
  if (asked && reply.size() > 2 && reply[0].is(kYes | kNo) && reply[1].symbol == ',' &&
      !reply[2].is(kPronoun) && restated_polarity(reply.subspan(2), question) == -polarity)
    return false;
  // "Yes, it's Paris" answers "Which city?" with Paris.
  if (!polarity || (question.wants_term() && std::ranges::count_if(reply, &Token::is_content) > 1))
    return false;
  claim.kind = Kind::yes_or_no, claim.key = polarity > 0, claim.text = polarity > 0 ? "yes" : "no";
  if (asked) return true;
  // With nothing to say yes to, the word may only acknowledge, and the answer is what follows.
  const Key order = order_of(reply);
  claim.detail = order ? order : detail_of(clause.tokens.subspan(1));
  return true;
}

}  // namespace dissensus::claims
