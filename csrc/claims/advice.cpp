#include "claims/advice.hpp"

namespace dissensus::claims {
namespace {

bool spells(const Token& token, std::string_view word) { return token.spelling == key_of(word); }

// "should", "I would", "need to", "let's"
bool urges(Tokens clause, std::size_t i) {
  const Token &token = clause[i], &before = at(clause, i - 1);
  if (spells(token, "would") || token.text.ends_with("'d") || spells(token, "could"))
    return spells(before, "i") || spells(before, "we") || spells(before, "you");
  if (spells(token, "to"))
    return before.is(kUrging) || (before.is(kCopula) && at(clause, i - 2).is(kUrging));
  return (spells(before, "let") && token.is(kPossessive)) ||
         (token.is(kUrging) && token.is(kAuxiliary | kFiller));
}

}  // namespace

bool opens_order(Tokens clause, std::size_t i) {
  const Token &token = clause[i], &next = at(clause, i + 1), &third = at(clause, i + 2);
  // A title keeps its capitals: "Let It Be".
  if (!token.opens || token.upper || !token.is_content() || next.capital) return false;
  if (token.is(kOrder | kChoosing)) return !next.is_symbol() && !next.is(kCopula | kAuxiliary);
  // "Attila the hun" is too short to be one.
  return next.is(kArticle) && third.is_content() && !third.capital &&
         !at(clause, i + 3).is_symbol() && !at(clause, i + 3).is(kCopula | kVerb | kParticiple);
}

const Token* advised_action(Tokens clause) {
  bool urged = false, began = false;
  for (std::size_t i = 0; i < clause.size(); ++i) {
    const Token& token = clause[i];
    if (urges(clause, i)) {
      urged = true;
    } else if (urged && !token.is(kFiller | kPronoun | kNegator)) {
      // "should be fired" has a verb; "must be oxygen" and "I suggest oxygen" have none.
      if (token.is(kCopula) && at(clause, i + 1).inflected) return &clause[i + 1];
      const bool is_object = clause[i - 1].is(kFiller) && at(clause, i + 1).is_symbol();
      return token.is_content() && !token.is_value() && !token.capital && !is_object ? &token
                                                                                     : nullptr;
    } else if (!began && !token.is_symbol() && !token.is(kCourtesy | kConclusion | kFiller)) {
      began = true;
      const bool orders = token.capital ? opens_order(clause, i) : token.is(kOrder) && i;
      if (orders && !at(clause, i + 1).is(kPossessive)) return &token;
    }
  }
  return nullptr;
}

}  // namespace dissensus::claims
