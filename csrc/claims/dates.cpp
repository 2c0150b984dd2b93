// Dates and times of day.
#include <chrono>

#include "claims/ascii.hpp"
#include "claims/values.hpp"

namespace dissensus::claims {
namespace {

// The ways to write a date with words, longest first. Commas, hyphens, "of" and "the" may come
// between the parts.
constexpr std::string_view kWordedForms[] = {"MDY", "DMY", "YMD", "MY", "MD", "DM"};

// A run of `shortest` to `longest` plain digits as a number, else -1.
int whole(std::string_view text, std::size_t shortest, std::size_t longest) {
  if (text.size() < shortest || text.size() > longest || !std::ranges::all_of(text, is_digit)) {
    return -1;
  }
  return Exact::parse(text).integer();
}

bool exists(const Value& date) {
  using namespace std::chrono;
  if (date.year < 0 || date.month < 1 || date.day < 0) return false;
  return (year(date.year ? date.year : 2000) / date.month / std::max(date.day, 1)).ok();
}

int day_at(Tokens tokens, std::size_t& i) {
  const Token& token = at(tokens, i++);
  if (token.shape == Token::Shape::digits) {
    if (at(tokens, i).glued && at(tokens, i).is(kOrdinal)) ++i;
    return at(tokens, i).symbol == ':' ? -1 : whole(token.text, 1, 2);
  }
  const int number = token.entry ? token.entry->number.integer() : -1;
  if (token.is(kOrdinal)) return number;
  const Token& units = at(tokens, i);  // twenty-first
  return number >= 20 && units.is(kOrdinal) ? (++i, number + units.entry->number.integer()) : -1;
}

std::size_t worded_date(Tokens tokens, std::size_t i, std::string_view form, Value& date) {
  const std::size_t start = i;
  date = {};
  for (const char part : form) {
    for (const std::size_t last = i + 2; i > start && i < last; ++i) {
      const Token& gap = at(tokens, i);
      if (!gap.among(",-/") && gap.spelling != key_of("of") && gap.spelling != key_of("the")) break;
    }
    const Token& token = at(tokens, i);
    if (part == 'D' && (date.day = day_at(tokens, i)) < 1) return start;
    if (part == 'Y' && (++i, date.year = whole(token.text, 3, 4)) < 1) return start;
    // "may" and "march" are verbs too, so a small letter needs a year beside it.
    const bool is_month = token.entry && token.entry->month &&
                          (token.capital || form.size() == 3 || !token.is(kAuxiliary));
    if (part == 'M' && !is_month) return start;
    if (part == 'M') ++i, date.month = token.entry->month;
  }
  return exists(date) ? i : start;
}

// 2020-03-04, 03/04/2020, 3/4/20 or 4.3.2020
std::size_t numeric_date(Tokens tokens, std::size_t i, DateOrder order, Value& date) {
  const std::size_t end = i + (at(tokens, i + 1).among("/-") && tokens[i + 1].glued ? 5 : 1);
  if (end > tokens.size()) return i;
  const std::string_view text = text_of(tokens[i], tokens[end - 1]);
  const std::size_t first = text.find_first_of("/-."), last = text.find_last_of("/-.");
  if (first == last || text[first] != text[last]) return i;
  const std::string_view a = text.substr(0, first), b = text.substr(first + 1, last - first - 1),
                         c = text.substr(last + 1);
  date = {};
  if (a.size() == 4) {
    date.year = whole(a, 4, 4), date.month = whole(b, 1, 2), date.day = whole(c, 1, 2);
  } else {
    date.year = whole(c, 4, 4), date.month = whole(a, 1, 2), date.day = whole(b, 1, 2);
    if (const int year = whole(c, 2, 2); year >= 0 && text[first] == '/') {
      date.year = year + (year < 69 ? 2000 : 1900);  // as POSIX does
    }
    if (date.month > 12 || (order == DateOrder::day_first && date.day <= 12)) {
      std::swap(date.month, date.day);
    } else {
      date.unordered = order == DateOrder::unknown && date.day <= 12 && date.day != date.month;
    }
  }
  return date.year > 0 && date.day > 0 && exists(date) ? end : i;
}

}  // namespace

std::size_t read_date(Tokens tokens, std::size_t i, DateOrder order, Value& value) {
  const Token& first = tokens[i];
  if (first.is(kWeekday)) {
    const std::size_t start = i + 1 + (at(tokens, i + 1).symbol == ',');
    if (start >= tokens.size() || tokens[start].is(kWeekday)) return i;
    const std::size_t end = read_date(tokens, start, order, value);
    return end > start ? end : i;
  }
  const bool digits = first.shape == Token::Shape::digits;
  if (!digits && !(first.entry && (first.entry->month || first.entry->number.valid()))) return i;
  std::size_t end = digits ? numeric_date(tokens, i, order, value) : i;
  for (const std::string_view form : kWordedForms) {
    if (end == i) end = worded_date(tokens, i, form, value);
  }
  value.kind = Value::Kind::date;
  return end;
}

// 15:30, 3:30:10 or 3 p.m.
std::size_t read_time(Tokens tokens, std::size_t i, Value& value) {
  int hour = whole(tokens[i].text, 1, 2), seconds = 0;
  std::size_t end = i + 1;
  for (const int size : {60, 1}) {
    const int part = at(tokens, end).symbol == ':' ? whole(at(tokens, end + 1).text, 2, 2) : -1;
    if (part < 0 || part >= 60 || !tokens[end + 1].glued) break;
    seconds += size * part, end += 2;
  }
  const Key half = at(tokens, end).spelling;
  if (hour >= 1 && hour <= 12 && (half == key_of("am") || half == key_of("pm"))) {
    hour = hour % 12 + (half == key_of("pm") ? 12 : 0), ++end;
  }
  if (tokens[i].spelling == key_of("noon")) {
    hour = 12;
  } else if (tokens[i].spelling == key_of("midnight")) {
    hour = 0;
  } else if (hour < 0 || hour > 23 || end == i + 1) {
    return i;
  }
  value.kind = Value::Kind::time, value.amount = hour * 3600 + seconds;
  return end;
}

}  // namespace dissensus::claims
