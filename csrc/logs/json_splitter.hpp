// Cuts a stream of JSON into records, without parsing them.
//
// A record is a top-level value, or an element of a top-level array of objects or arrays. That one
// rule covers JSON Lines, pretty-printed documents, documents appended to each other and arrays too
// large for memory. After a broken record, reading resumes at the next line that is indented no
// deeper, so the damage stays with that record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace dissensus {

enum class JsonFault { kNone, kNotJson, kUnfinished, kTooDeep, kTooLarge };

struct JsonRecord {
  std::string_view text;  // Empty if there is a fault.
  std::int64_t line;
  std::int64_t array;  // Which top-level array holds it, from 1; 0 for none.
  std::int64_t index;  // Its place in that array.
  JsonFault fault;
};

class JsonSplitter {
 public:
  JsonSplitter(std::size_t max_bytes, int max_depth, std::int64_t first_line)
      : max_bytes_(max_bytes), max_depth_(max_depth), line_(first_line) {}

  // Appends the records that end within `data`, and returns how many bytes it is done with. The
  // next call must start with the rest. `last` says that no more bytes will come.
  std::size_t split(std::string_view data, bool last, std::vector<JsonRecord>& records);

 private:
  struct Extent {
    std::size_t end;
    std::int64_t newlines;
    JsonFault fault;
  };

  std::optional<Extent> measure(std::string_view data, std::size_t begin, bool last);
  std::size_t line_end(std::string_view data, std::size_t from);
  void close_array(std::vector<JsonRecord>& records);

  std::size_t max_bytes_;
  int max_depth_;

  std::int64_t line_;
  std::size_t indent_ = 0;
  bool line_is_blank_ = true;  // So far.

  std::int64_t arrays_ = 0;
  bool in_array_ = false;
  bool needs_comma_ = false;
  std::int64_t index_ = 0;
  std::int64_t last_line_ = 0;  // Of the array's latest element.

  bool skipping_ = false;
  std::size_t broken_indent_ = 0;
  bool broken_began_line_ = false;

  // [plain_from_, plain_to_) holds no newline. Without it, a file on one line would be quadratic.
  std::size_t plain_from_ = 0;
  std::size_t plain_to_ = 0;
};

}  // namespace dissensus
