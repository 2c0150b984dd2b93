// From bytes to words, digits and symbols.
#include <string>

#include "claims/ascii.hpp"
#include "claims/tokens.hpp"

namespace dissensus::claims {
namespace {

using Shape = Token::Shape;

constexpr std::pair<std::u32string_view, char> kLookAlikes[] = {
    {U"\u00a0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u3000\ufeff\ufe0f\r\t", ' '},
    {U"‘’ʼ´", '\''},
    {U"“”„«»", '"'},
    {U"‐‑‒–−", '-'},
    {U"—、", ','},
    {U"。…", '.'},
    {U"×·", '*'},
    {U"÷⁄", '/'},
    {U"【", '['},
    {U"】", ']'},
};

constexpr std::size_t kLongestCitation = 40;
constexpr std::size_t kLongestLink = 400;

// Drops the endings that inflect an English word. Both sides lose them alike, so the stem need
// not be a word.
std::string_view stem(std::string& word) {
  const auto drop = [&](std::string_view ending, std::size_t keep) {
    const bool found = word.size() >= ending.size() + keep && word.ends_with(ending);
    if (found) word.resize(word.size() - ending.size());
    return found;
  };
  if (drop("ies", 2) || drop("ied", 2)) return word += 'y';
  if (!word.ends_with("ss") && !word.ends_with("us") && !word.ends_with("is")) drop("s", 3);
  if (drop("ing", 3) || (!word.ends_with("eed") && drop("ed", 3))) {
    const char last = word.back();
    if (last == word[word.size() - 2] && last != 'l' && last != 's') word.pop_back();
  } else {
    drop("e", 4);
  }
  return word;
}

class Scanner {
 public:
  Scanner(std::string_view text, const Vocabulary& vocabulary)
      : text_(text), vocabulary_(vocabulary) {
    tokens_.reserve(text.size() / 4 + 2);
  }

  std::vector<Token> run() && {
    while (here_ < text_.size()) {
      const Character c = read(here_);
      if (c.code == ' ') {
        skip(c.size);
      } else if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)) && !follows_word())) {
        digits();
      } else if (is_letter(c.code) || (c.code == '\\' && is_alpha(peek(1)))) {
        word();
      } else if (!markup(c)) {
        symbol(c);
      }
    }
    return std::move(tokens_);
  }

 private:
  struct Character {
    char32_t code;
    std::size_t size;
  };

  char peek(std::size_t ahead = 0) const { return byte_at(text_, here_ + ahead); }
  bool follows_word() const { return glued_ && !tokens_.empty() && !tokens_.back().among("$(=-{"); }
  void skip(std::size_t size) { here_ += size, glued_ = false; }

  Character read(std::size_t index) const {
    const auto lead = static_cast<unsigned char>(byte_at(text_, index));
    if (lead >= ' ' && lead < 0x80) return {lead, 1};
    const std::size_t size = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    char32_t code = size == 1 ? lead : lead & (0x7F >> size);
    for (std::size_t i = 1; i < size; ++i) code = code << 6 | (byte_at(text_, index + i) & 0x3F);
    for (const auto& [codes, plain] : kLookAlikes) {
      if (codes.find(code) != codes.npos) code = static_cast<char32_t>(plain);
    }
    return {code, std::min(size, std::max<std::size_t>(1, text_.size() - index))};
  }

  // Scripts past the folding table are read a character at a time, as they may have no spaces.
  static bool is_letter(char32_t code) {
    return code < 0x80 ? is_alpha(static_cast<char>(code))
                       : code >= 0xC0 && (code < 0x2000 || (code > 0x303F && code < 0xFF00));
  }

  Token& emit(Shape shape, std::size_t end, Key key) {
    Token& token = tokens_.emplace_back();
    token.shape = shape, token.key = token.spelling = key;
    token.text = text_.substr(here_, end - here_);
    token.glued = glued_, token.bold = bold_;
    here_ = end, glued_ = true;
    return token;
  }

  void digits() {
    std::size_t end = here_;
    const auto digit = [&](std::size_t ahead) { return is_digit(byte_at(text_, end + ahead)); };
    const auto run = [&] {
      while (digit(0)) ++end;
    };
    run();
    for (bool grouped = end - here_ <= 3; grouped;) {
      grouped = false;
      for (const std::string_view mark : {",", " ", "{,}", ",\\!", "\\,", "\u202f", "\u2009"}) {
        const std::size_t n = mark.size();
        if (text_.substr(end).starts_with(mark) && digit(n) && digit(n + 1) && digit(n + 2) &&
            !digit(n + 3)) {
          end += n + 3, grouped = true;
        }
      }
    }
    // More than one point makes a version, an address or a date; later rules tell which.
    while (byte_at(text_, end) == '.' && digit(1)) ++end, run();
    if (to_lower(byte_at(text_, end)) == 'e') {
      const std::size_t sign = byte_at(text_, end + 1) == '-' || byte_at(text_, end + 1) == '+';
      if (digit(1 + sign)) end += 1 + sign, run();
    }
    emit(Shape::digits, end, key_of(text_.substr(here_, end - here_)));
  }

  void word() {
    word_.clear();
    std::size_t end = here_, capitals = 0, letters = 0;
    bool capital = false;
    if (peek() == '\\') word_ += text_[end++];
    for (Character c = read(end);; c = read(end += c.size)) {
      if (c.code == '\'' && letters == 1 && is_upper(byte_at(text_, end + c.size)) &&
          is_lower(byte_at(text_, end + c.size + 1))) {
        capital = true;
        continue;  // O'Brien, d'Artagnan
      }
      if (!is_letter(c.code) && !(is_digit(byte_at(text_, end)) && word_[0] != '\\')) break;
      if (c.code >= vocabulary_.folded.size()) {
        if (!letters) word_ = text_.substr(end, c.size), end += c.size;
        break;
      }
      const bool large = vocabulary_.capitals[c.code];
      if (word_ == "can" && starts_with(text_.substr(end), "not") &&
          !is_alpha(byte_at(text_, end + 3)))
        break;
      if (large && !capital && letters >= 2) break;  // a lost space: "inVienna"
      if (!letters++) capital = large;
      capitals += large;
      word_ += vocabulary_.folded[c.code];
    }
    if (capital && letters == 1) {  // C++, C#, B+, A-
      std::size_t marks = end;
      while (marks < end + 2 && (byte_at(text_, marks) == '+' || byte_at(text_, marks) == '#'))
        ++marks;
      if (marks == end && byte_at(text_, marks) == '-') ++marks;
      if (!is_alnum(byte_at(text_, marks))) word_ += text_.substr(end, marks - end), end = marks;
    }

    const Character next = read(end);
    const bool contracted = next.code == '\'' && word_.ends_with('n') &&
                            to_lower(byte_at(text_, end + next.size)) == 't';
    if (contracted) {  // "isn't" reads as "is not"
      if (word_ != "can") word_.pop_back();
      if (word_ == "wo") word_ = "will";
    }
    Token& token = emit(Shape::word, end, key_of(word_));
    token.capital = capital, token.upper = capitals >= 2 && capitals == letters;
    token.letter = word_.size() == 1 ? word_[0] : 0;
    token.inflected = word_.size() > 4 && !word_.ends_with("eed") &&
                      (word_.ends_with("ed") || word_.ends_with("ing") || word_.ends_with("ly"));
    if (word_.size() > 3 && word_.ends_with("ed")) token.roles = kParticiple;
    const std::size_t kept = word_.find_last_not_of("0123456789") + 1;
    if (kept >= 4 && kept < word_.size() && !token.upper && peek() == '.') {
      std::string unfootnoted = word_.substr(0, kept);
      token.unfootnoted = key_of(stem(unfootnoted));
    }
    token.key = key_of(stem(word_));
    if (contracted) emit(Shape::word, end + next.size + 1, key_of("not"));
  }

  // The size of what starts here, up to and with `close`, or 0 if that is not near.
  std::size_t through(std::string_view close, std::size_t limit) const {
    const std::size_t found = text_.substr(here_, limit).find(close);
    return found == text_.npos ? 0 : found + close.size();
  }

  // "[2]", "[^3^]" or "【4†source】" after the words that it backs.
  std::size_t citation(Character c) const {
    if (tokens_.empty() || tokens_.back().among(":=,([{")) return 0;
    if (c.size > 1) return through("】", kLongestCitation);
    const std::size_t size = through("]", kLongestCitation);
    const bool is_index = glued_ && tokens_.back().letter;  // a[1]
    const bool numbered =
        size > 2 && trim(text_.substr(here_ + 1, size - 2), "0123456789^, ").empty();
    return numbered && !is_index && tokens_.back().spelling != key_of("is") ? size : 0;
  }

  // Skips what only formats the text. Returns whether there was any.
  bool markup(Character c) {
    const char before = byte_at(text_, here_ - 1);
    std::size_t size = 0;
    if (c.code == '*' && peek(1) == '*') {
      if (!bold_ && is_alnum(before) && is_digit(peek(2))) return false;  // 2**3
      bold_ = !bold_, size = 2;
    } else if (peek() == '*' || peek() == '_') {
      size = is_alnum(before) != is_alnum(peek(1)) && before != ')' && peek(1) != '(' &&
             peek(1) != '{';
    } else if (c.code == '`') {
      size = 1;
    } else if (c.code == '\\') {
      size = std::string_view("()[],;! ").find(peek(1)) == text_.npos ? 1 : 2;
    } else if (c.code == '<' && peek(1) == '<' && is_alnum(peek(2))) {
      size = through(">>", 2 * kLongestCitation);  // a calculator's note
    } else if (c.code == '[') {
      size = citation(c);
    } else if (c.code == '~' && peek(1) == '~') {
      here_ += 2, size = through("~~", kLongestLink);  // struck out
      return skip(size), true;
    } else if (c.code == '(' && (starts_with(text_.substr(here_ + 1), "http") ||
                                 starts_with(text_.substr(here_ + 1), "source:"))) {
      size = through(")", kLongestLink);
    } else if (c.code == '-' && glued_ && !tokens_.empty() && !tokens_.back().is_symbol()) {
      // A hyphen, unless it stands between digits or single letters, where it may be a minus.
      const bool short_left = is_digit(before) || (tokens_.back().letter && is_lower(before));
      const bool short_right = is_digit(peek(c.size)) || !is_alpha(peek(c.size + 1));
      if (!is_alnum(peek(c.size)) || (short_left && short_right)) return false;
      return here_ += c.size, true;
    }
    if (size) skip(size);
    return size;
  }

  void symbol(Character c) {
    const bool ascii = c.code < 0x80;
    const char plain = ascii ? static_cast<char>(c.code) : '\0';
    const Key key = key_of(ascii ? std::string_view(&plain, 1) : text_.substr(here_, c.size));
    emit(Shape::symbol, here_ + c.size, key).symbol = plain;
    if (plain == '\n') glued_ = bold_ = false;
  }

  std::string_view text_;
  const Vocabulary& vocabulary_;
  std::vector<Token> tokens_;
  std::string word_;
  std::size_t here_ = 0;
  bool glued_ = false, bold_ = false;
};

}  // namespace

std::vector<Token> scan(std::string_view text, const Vocabulary& vocabulary) {
  return Scanner(text, vocabulary).run();
}

}  // namespace dissensus::claims
