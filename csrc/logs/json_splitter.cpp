#include "logs/json_splitter.hpp"

#include <algorithm>

namespace dissensus {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kNowhere = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
bool opens(char c) { return c == '{' || c == '['; }
bool closes(char c) { return c == '}' || c == ']'; }

// Where the string that opens at `quote` closes.
std::size_t closing_quote(std::string_view text, std::size_t quote) {
  while ((quote = text.find('"', quote + 1)) != kNowhere) {
    std::size_t before = quote;
    while (text[before - 1] == '\\') --before;
    if ((quote - before) % 2 == 0) break;
  }
  return quote;
}

}  // namespace

std::size_t JsonSplitter::line_end(std::string_view data, std::size_t from) {
  if (from < plain_from_ || from >= plain_to_) {
    plain_from_ = from;
    plain_to_ = std::min(data.find('\n', from), data.size());
  }
  return plain_to_;
}

// How far the value at `begin` reaches, or nothing if more bytes must tell.
std::optional<JsonSplitter::Extent> JsonSplitter::measure(std::string_view data, std::size_t begin,
                                                          bool last) {
  const auto broken = [](JsonFault fault) { return Extent{0, 0, fault}; };
  const std::size_t stop = std::min(data.size(), begin + max_bytes_);
  std::int64_t newlines = 0;
  int depth = 0;
  char previous = ',';
  for (std::size_t at = begin; at < stop; ++at) {
    const char c = data[at];
    if (depth == 0 && at > begin && (c == ',' || c == ']' || c == '\n')) {
      return Extent{at, 0, JsonFault::kNone};  // A number, string or null among the elements.
    }
    if (c == '\n') ++newlines;
    if (is_space(c)) continue;
    if (c == '"') {
      const std::size_t end = std::min(line_end(data, at), stop);
      at = closing_quote(data.substr(0, end), at);
      if (at == kNowhere && end == stop) break;
      if (at == kNowhere) return broken(JsonFault::kUnfinished);
    } else if (opens(c)) {
      // No value can start here, so this is the next record, and the one before was cut off.
      if (previous != ',' && previous != ':' && previous != '[') {
        return broken(JsonFault::kUnfinished);
      }
      if (++depth > max_depth_) return broken(JsonFault::kTooDeep);
    } else if (closes(c) && --depth <= 0) {
      return Extent{at + 1, newlines, JsonFault::kNone};
    }
    previous = c;
  }
  if (stop < data.size()) return broken(JsonFault::kTooLarge);
  return last ? std::optional(broken(JsonFault::kUnfinished)) : std::nullopt;
}

// An array that just stops has lost elements, even if every one that is there is whole.
void JsonSplitter::close_array(std::vector<JsonRecord>& records) {
  records.push_back({{}, last_line_, arrays_, index_, JsonFault::kUnfinished});
  in_array_ = false;
}

std::size_t JsonSplitter::split(std::string_view data, bool last,
                                std::vector<JsonRecord>& records) {
  plain_from_ = plain_to_ = 0;
  std::size_t at = 0;
  while (at < data.size()) {
    const char c = data[at];
    if (c == '\n') {
      ++line_, ++at;
      indent_ = 0;
      line_is_blank_ = true;
      continue;
    }
    if (is_space(c)) {
      if (line_is_blank_) ++indent_;
      ++at;
      continue;
    }
    if (skipping_) {
      if (!line_is_blank_ || indent_ > broken_indent_ || closes(c)) {
        line_is_blank_ = false;
        at = line_end(data, at);
        continue;
      }
      skipping_ = needs_comma_ = false;
      in_array_ = in_array_ && broken_began_line_ && indent_ == broken_indent_;
    }
    if (c == kByteOrderMark[0]) {
      if (data.size() - at < kByteOrderMark.size() && !last) break;
      if (data.substr(at).starts_with(kByteOrderMark)) {
        at += kByteOrderMark.size();
        continue;
      }
    }
    if (c == ',' || (in_array_ && c == ']')) {
      in_array_ = in_array_ && c == ',';
      needs_comma_ = line_is_blank_ = false;
      ++at;
      continue;
    }
    if (in_array_ && needs_comma_) close_array(records);
    if (c == '[' && !in_array_) {
      const std::size_t inside = data.find_first_not_of(" \t\r\n", at + 1);
      if (inside == kNowhere && !last && data.size() - at <= max_bytes_) break;
      if (inside != kNowhere && opens(data[inside])) {
        in_array_ = true;
        needs_comma_ = line_is_blank_ = false;
        index_ = 0;
        ++arrays_, ++at;
        continue;
      }
    }

    const auto extent =
        opens(c) || in_array_ ? measure(data, at, last) : Extent{0, 0, JsonFault::kNotJson};
    if (!extent) break;
    JsonRecord record{{}, line_, in_array_ ? arrays_ : 0, index_++, extent->fault};
    if (extent->fault == JsonFault::kNone) {
      record.text = data.substr(at, extent->end - at);
      at = extent->end;
      last_line_ = line_ += extent->newlines;
      needs_comma_ = true;
    } else {
      skipping_ = true;
      broken_indent_ = indent_;
      broken_began_line_ = line_is_blank_;
    }
    line_is_blank_ = false;
    records.push_back(record);
  }
  if (last && in_array_ && !skipping_) close_array(records);
  return at;
}

}  // namespace dissensus
