// Exact rational numbers. Doubles would merge two 17-digit integers and part 0.1 ft from 1.2 in.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace dissensus::claims {

// numerator / denominator * 10^exponent, in one normal form, so equal numbers have equal members.
// A result that does not fit is not `valid`, and callers then compare spellings.
class Exact {
 public:
  using Wide = __int128;

  Exact() = default;
  Exact(Wide numerator, Wide denominator = 1, int exponent = 0) {
    if (denominator == 0 || exponent > kLargestExponent || exponent < -kLargestExponent) return;
    if (denominator < 0) numerator = -numerator, denominator = -denominator;
    if (denominator > 1) {
      const Wide common = gcd(numerator < 0 ? -numerator : numerator, denominator);
      numerator /= common, denominator /= common;
      for (const int factor : {2, 5}) {
        for (; denominator % factor == 0; denominator /= factor, --exponent) {
          if (!fits(numerator, 10 / factor)) return;
          numerator *= 10 / factor;
        }
      }
    }
    for (; numerator != 0 && numerator % 10 == 0; numerator /= 10) ++exponent;
    numerator_ = numerator, denominator_ = denominator, exponent_ = numerator ? exponent : 0;
  }

  // Reads "1,000.5", "1e-3" or "5/18". Anything but digits, point, exponent and slash is skipped.
  static Exact parse(std::string_view text) {
    if (const auto slash = text.find('/'); slash != text.npos) {
      return parse(text.substr(0, slash)) / parse(text.substr(slash + 1));
    }
    Wide digits = 0;
    int exponent = 0;
    bool fraction = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (c == 'e' || c == 'E') {
        const int power = parse(text.substr(i + 1)).integer();
        if (power < 0) return {};
        exponent += text[i + 1] == '-' ? -power : power;
        break;
      }
      fraction |= c == '.';
      if (c < '0' || c > '9') continue;
      if (!fits(digits, 10)) return {};
      digits = digits * 10 + (c - '0');
      exponent -= fraction;
    }
    return {digits, 1, exponent};
  }

  bool valid() const { return denominator_ != 0; }
  bool operator==(const Exact&) const = default;

  // The number if it is a whole one from 0 to 999,999,999, else -1.
  int integer() const {
    if (denominator_ != 1 || numerator_ < 0 || exponent_ < 0) return -1;
    Wide whole = numerator_;
    for (int i = 0; i < exponent_ && whole < kBillion; ++i) whole *= 10;
    return whole < kBillion ? static_cast<int>(whole) : -1;
  }

  std::uint64_t hash() const {
    // Each part has a round of its own. Two small ones in the same round would cancel out.
    std::uint64_t mixed = 0;
    for (const Wide part :
         {Wide{exponent_}, numerator_, numerator_ >> 64, denominator_, denominator_ >> 64}) {
      mixed = (mixed ^ (mixed >> 29) ^ static_cast<std::uint64_t>(part)) * 0x9E3779B97F4A7C15 + 1;
    }
    return mixed;
  }

  friend Exact operator*(const Exact& a, const Exact& b) {
    if (!fits(a.numerator_, b.numerator_) || !fits(a.denominator_, b.denominator_)) return {};
    return {a.numerator_ * b.numerator_, a.denominator_ * b.denominator_,
            a.exponent_ + b.exponent_};
  }

  friend Exact operator/(const Exact& a, const Exact& b) {
    return b.valid() ? a * Exact(b.denominator_, b.numerator_, -b.exponent_) : Exact();
  }

  friend Exact operator+(Exact a, Exact b) {
    if (a.exponent_ < b.exponent_) std::swap(a, b);
    for (; a.exponent_ > b.exponent_; --a.exponent_) {
      if (!fits(a.numerator_, 10)) return {};
      a.numerator_ *= 10;
    }
    if (!fits(a.numerator_, b.denominator_) || !fits(b.numerator_, a.denominator_) ||
        !fits(a.denominator_, b.denominator_)) {
      return {};
    }
    return {a.numerator_ * b.denominator_ + b.numerator_ * a.denominator_,
            a.denominator_ * b.denominator_, a.exponent_};
  }

 private:
  static constexpr int kLargestExponent = 100'000;
  static constexpr int kBillion = 1'000'000'000;

  // Whether the product leaves room for one more addition.
  static bool fits(Wide a, Wide b) {
    const double product = static_cast<double>(a) * static_cast<double>(b);
    return -1e37 < product && product < 1e37;
  }

  static Wide gcd(Wide a, Wide b) {
    while (b != 0) a = std::exchange(b, a % b);
    return a;
  }

  Wide numerator_ = 0;
  Wide denominator_ = 0;
  int exponent_ = 0;
};

}  // namespace dissensus::claims
