#include "claims/values.hpp"

#include <algorithm>

#include "claims/ascii.hpp"

namespace dissensus::claims {
namespace {

using Shape = Token::Shape;

constexpr Key kOpeners[] = {key_of("between"), key_of("\\frac"), key_of("noon"),
                            key_of("midnight")};

// The tables ignore case, but these are not the MB, MW and mg that they list.
constexpr std::string_view kOtherUnits[] = {"Kb", "Mb", "Gb", "Tb", "mW", "mHz", "Mg", "Mm", "Nm"};

Exact number_word(const Token& token) { return token.entry ? token.entry->number : Exact(); }
Unit unit_of(const Token& token) { return token.entry ? token.entry->unit : Unit(); }

Exact digits_of(const Token& token) {
  const bool plain = token.shape == Shape::digits && std::ranges::count(token.text, '.') <= 1;
  return plain ? Exact::parse(token.text) : Exact();
}

// A recursive-descent reader of one quantity. Each step moves `i_` only past what it accepts.
class QuantityReader {
 public:
  QuantityReader(Tokens tokens, std::size_t i) : tokens_(tokens), i_(i) {}

  std::size_t read(const Token& before, Value& value) {
    const std::size_t start = i_;
    if (next().is(kBound)) value.bound = tokens_[i_++].key;
    const bool between = accept(key_of("between"));
    // A dash that touches or follows an operand subtracts or joins; it is no sign.
    const bool may_sign = i_ > start || !(before.is_value() || before.among(")}") ||
                                          (next().glued && !before.is_symbol()));
    if (!amount(value.amount, value.unit, may_sign)) return start;
    const bool plain = i_ == start + 1 && tokens_[start].text.size() == 4;
    if (plain && value.amount.integer() >= 1000) value.year = value.amount.integer();
    const bool plural = next().is(kPossessive) ||
                        (i_ == start + 2 && tokens_[i_ - 1].letter == 's' && tokens_[i_ - 1].glued);
    if (plural && tokens_[start].text.size() == 4 &&
        value.amount.integer() % 10 == 0) {  // the 1960s
      i_ += next().is(kPossessive), value.year = 0, value.unit = {key_of("decade"), 1};
    }
    if (!range(value, between) && between) return start;
    return value.amount.valid() ? i_ : start;
  }

 private:
  const Token& next(std::size_t ahead = 0) const { return at(tokens_, i_ + ahead); }
  bool accept(char symbol) { return next().symbol == symbol && (++i_, true); }
  bool accept(Key word) { return next().spelling == word && (++i_, true); }

  bool sign() {
    if (next().symbol == '+' && next(1).glued && !next().glued) ++i_;
    const bool touches = next(1).glued || !next(1).text.data() || next(1).is(kCurrency) ||
                         next(1).spelling == key_of("\\frac");
    return (next().is(kMinus) || (next().symbol == '-' && touches)) && (++i_, true);
  }

  // "-$1.5 million", "3 1/2 cups", "5 ft 10 in"
  bool amount(Exact& number, Unit& unit, bool may_sign) {
    const std::size_t start = i_;
    bool negative = may_sign && sign();
    if (next().is(kCurrency)) unit = unit_of(tokens_[i_++]), negative = negative || sign();
    number = magnitude(unit.dimension);
    if (!number.valid()) return i_ = start, false;
    if (unit.dimension == key_of("dollar") && next().symbol == '$')
      ++i_, unit = {};  // LaTeX's $18$
    if (const Unit written = trailing_unit(); written.dimension) unit = written;
    for (int parts = 0; parts < 2 && unit.dimension; ++parts) {
      const std::size_t end = i_;
      accept(key_of("and"));
      const Exact rest = magnitude(false);
      const Unit smaller = rest.valid() ? trailing_unit() : Unit();
      if (smaller.dimension != unit.dimension || (unit.size / smaller.size).integer() < 2) {
        i_ = end;
        break;
      }
      number = number * unit.size / smaller.size + rest, unit = smaller;
    }
    if (negative) number = number * -1;
    return true;
  }

  Unit trailing_unit() {
    const std::size_t skipped = next().among("{^") ? 1 + (next(1).symbol == '{') : 0;
    const Token& token = next(skipped);
    // "5 in Paris" has no inches, and "2 $5 bills" no two dollars.
    const bool other_use = (token.is(kGrammar) && !next(skipped + 1).is_symbol()) ||
                           (token.is(kCurrency) && next(skipped + 1).shape == Shape::digits);
    const bool variable = token.letter && token.glued && next(1).among("^+-*=(");
    const bool other_case = std::ranges::find(kOtherUnits, token.text) != std::end(kOtherUnits);
    if (!unit_of(token).dimension || other_use || variable) return {};
    i_ += skipped + 1;
    if (skipped) accept('}');
    return other_case ? Unit{key_of(token.text), 1} : unit_of(token);
  }

  Exact magnitude(bool is_money) {
    Exact number = next().shape == Shape::digits ? numeral() : latex_fraction();
    if (!number.valid()) number = words();
    if (!number.valid()) return {};
    if (next().is(kAnd) && next(1).letter == 'a' && next(2).spelling == key_of("half")) {
      number = number + Exact(1, 2), i_ += 3;
    }
    // "$5m" is five million, but "5m" is five metres.
    const auto scales = [&](const Token& token) {
      return token.is(kScale) &&
             (!token.letter || (token.glued && (is_money || token.letter == 'k')));
    };
    for (int n = 0; n < 2 && scales(next()); ++n) number = number * number_word(tokens_[i_++]);
    return number;
  }

  // "12", "3rd", "1/2", "3 1/2", "2½", "6.02 x 10^23"
  Exact numeral() {
    Exact number = digits_of(next());
    if (!number.valid()) return {};
    if (next().spelling == key_of("10") && next(1).symbol == '^') return power_of_ten();
    ++i_;
    if (next().glued && next().is(kOrdinal) && !number_word(next()).valid()) return ++i_, number;
    if (next().symbol == '/' && digits_of(next(1)).valid() && next(2).symbol != '/') {
      return i_ += 2, number / digits_of(tokens_[i_ - 1]);
    }
    if (next(1).symbol == '/' && digits_of(next()).valid() && digits_of(next(2)).valid()) {
      return i_ += 3, number + digits_of(tokens_[i_ - 3]) / digits_of(tokens_[i_ - 1]);
    }
    if (next().is_symbol() && number_word(next()).valid())
      return number + number_word(tokens_[i_++]);
    if (const Exact part = latex_fraction(); part.valid()) return number + part;
    const bool times =
        next().symbol == '*' || next().letter == 'x' || next().key == key_of("\\cdot");
    if (times && next(1).spelling == key_of("10") && next(2).symbol == '^') {
      return ++i_, number * power_of_ten();
    }
    return number;
  }

  Exact power_of_ten() {
    const std::size_t end = i_ + 1;
    i_ += 2;
    const int power = braced().integer();
    if (power >= 0) return Exact(1, 1, power);
    i_ = end + 1;
    const int inverse = (braced() * -1).integer();
    return inverse >= 0 ? Exact(1, 1, -inverse) : (i_ = end, Exact(10));
  }

  Exact braced() {
    const bool open = accept('{');
    const int factor = accept('-') ? -1 : 1;
    const Exact number = digits_of(at(tokens_, i_++));
    return open && !accept('}') ? Exact() : number * factor;
  }

  Exact latex_fraction() {
    const std::size_t start = i_;
    if (!accept(key_of("\\frac"))) return {};
    if (const std::string_view pair = next().text;
        next().shape == Shape::digits && pair.size() == 2) {
      return ++i_, Exact(pair[0] - '0', pair[1] - '0');
    }
    const Exact above = braced(), number = above / braced();
    if (!number.valid()) i_ = start;
    return number;
  }

  // "two hundred and five", "a dozen", "twenty-first", "two thirds"
  Exact words() {
    if (next().letter == 'a' && next(1).is(kScale) && !next(1).letter) return ++i_, Exact(1);
    Exact total = 0;
    int group = 0, room = 100;  // the next word must be less than `room`
    const std::size_t start = i_;
    while (i_ < start + 24) {
      const bool bridged = i_ > start && room == 100 && next().spelling == key_of("and");
      const Token& token = next(bridged);
      const Exact word = number_word(token);
      const int whole = word.integer();
      if (!word.valid() || (token.letter && token.is(kScale))) break;
      if (token.is(kScale)) {
        if (group == 0 || bridged) break;
        if (whole == 100) group *= 100;
        if (whole != 100) total = total + word * group, group = 0;
        room = 100;
      } else if (whole < 0) {
        if (bridged || (i_ > start && group == 0)) break;
        return ++i_, i_ == start + 1 ? word : word * group;
      } else if (whole < room) {
        group += whole, room = whole >= 20 && !token.is(kOrdinal) ? 10 : 0;
      } else {
        break;
      }
      i_ += 1 + bridged;
    }
    return i_ > start ? total + group : Exact();
  }

  // "3 to 7", "3-7 days", "between $3 and $7"
  bool range(Value& value, bool between) {
    const std::size_t end = i_;
    const bool linked =
        between ? accept(key_of("and")) : accept(key_of("to")) || (next().glued && accept('-'));
    Unit unit;
    if (linked && amount(value.upper, unit, false) && !next().among("=+*/-") &&
        (!unit.dimension || !value.unit.dimension || unit.size == value.unit.size)) {
      if (unit.dimension) value.unit = unit;
      value.year = 0;
      return true;
    }
    return i_ = end, value.upper = {}, false;
  }

  Tokens tokens_;
  std::size_t i_;
};

}  // namespace

std::size_t read_value(Tokens tokens, std::size_t i, const Token& before, DateOrder order,
                       Value& value) {
  const Token& first = tokens[i];
  const bool may_start = first.shape == Shape::digits || first.among("+-") ||
                         first.is(kBound | kMinus | kCurrency | kWeekday | kArticle) ||
                         (first.entry && (first.entry->month || first.entry->number.valid())) ||
                         std::ranges::find(kOpeners, first.spelling) != std::end(kOpeners);
  if (!may_start) return i;
  if (const auto end = read_date(tokens, i, order, value = {}); end > i) return end;
  if (const auto end = read_time(tokens, i, value = {}); end > i) return end;
  return QuantityReader(tokens, i).read(before, value = {});
}

Key key_of(const Value& value) {
  if (value.kind == Value::Kind::date) {
    const int number = (value.year * 100 + value.month) * 100 + value.day;
    return join(key_of(value.unordered ? "unordered date" : "date"), static_cast<Key>(number));
  }
  // A percentage is a plain number: 50% is 0.5.
  const Key dimension = value.unit.dimension == key_of("ratio") ? 0 : value.unit.dimension;
  Key key = join(join(static_cast<Key>(value.kind), dimension), value.bound);
  for (const Exact& part : {value.amount, value.upper}) {
    const Exact converted = part * value.unit.size;
    key = join(key, converted.valid() || !part.valid() || !value.unit.dimension
                        ? (converted.valid() ? converted : part).hash()
                        : join(part.hash(), value.unit.size.hash()));
  }
  return key;
}

}  // namespace dissensus::claims
