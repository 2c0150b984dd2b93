// What the monitor is given, and what it remembers of it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "text/text.hpp"

namespace dissensus::monitor {

using std::size_t;

template <class... T>
size_t heap_bytes_of(const std::vector<T>&... vectors) {
  return (... + (vectors.capacity() * sizeof(T)));
}

enum class Kind : std::uint8_t { kMessage, kToolCall, kToolResult, kPrompt };

struct Turn {
  Text speaker;
  Text text;  // Without data if the turn has only an embedding.
  Kind kind;
  std::vector<double> embedding = {};
};

// A turn is compared with those of the last kHorizon, itself included. Prompts take no place.
inline constexpr size_t kHorizon = 64;

// The overlap at which two messages may share a template or a topic, and at which one repeats the
// other.
inline constexpr float kRelated = 0.3f, kAlike = 0.5f;

// A set of turns within the horizon. Bit a stands for the turn of age a; the latest has age 0.
using Ages = std::uint64_t;

// The low half of a word's hash, so bit 0 still says that it holds a digit.
using Word = std::uint32_t;

// What a turn did for the session.
enum class Move : std::uint8_t {
  kNews,      // A message with several new terms.
  kRemark,    // A message with few.
  kProgress,  // Much like an earlier message, but with new values or a kept change.
  kAction,    // A new call, or a new result of an old one.
  kAnswer,    // The result of a new call, whatever it says.
  // The rest bring nothing.
  kRepeat,
  kBlank,
  kCourtesy,
  kHandoff,
  kRehash,  // Old terms in a new order.
};

constexpr bool is_idle(Move move) { return move >= Move::kRepeat; }

enum Mark : std::uint8_t {
  kStamped = 1,     // Had a stamp cut out.
  kFailure = 2,     // Repeats a report of an error.
  kPassesOn = 4,    // Speaks of passing the task on.
  kIsCode = 8,      // Is or holds code or data, where every character counts.
  kSaidAgain = 16,  // Is an earlier turn over again.
  kAsks = 32,       // Ends on a question.
  kWaits = 64,      // Says that nothing has happened yet, or that something went wrong.
  kReplies = 128,   // Answers a request that was made before.
};

struct Record {
  std::int64_t number = 0;   // Among all turns of the session.
  std::int64_t source = -1;  // The first turn within the horizon that it repeats.
  std::uint64_t speaker = 0;
  std::uint64_t fingerprint = 0;
  std::uint64_t code = 0;  // The fingerprint of its fenced code alone.
  std::uint32_t terms = 0, new_terms = 0;
  std::int32_t symbol = 0;
  float likeness = 0;  // To the earlier turn that it is most like, from 0 to 1.
  Kind kind = Kind::kMessage;
  Move move = Move::kNews;
  std::uint8_t marks = 0;
  std::vector<Word> words;  // Of a message, less its stamps.
};

class History {
 public:
  // How many turns have been recorded in all, and how many are still here.
  std::uint64_t clock = 0;
  size_t size() const { return clock < kHorizon ? clock : kHorizon; }

  Record& operator[](size_t age) { return records_[(clock - 1 - age) % kHorizon]; }
  const Record& operator[](size_t age) const { return records_[(clock - 1 - age) % kHorizon]; }

  // The earlier turns that pass `test`.
  template <class Test>
  Ages earlier(Test test) const {
    Ages ages = 0;
    for (size_t age = 1; age < size(); ++age) ages |= Ages(test((*this)[age])) << age;
    return ages;
  }
  Ages earlier_from(std::uint64_t speaker) const {
    return earlier([=](const Record& other) { return other.speaker == speaker; });
  }

  size_t heap_bytes() const {
    size_t bytes = 0;
    for (const Record& record : records_) bytes += heap_bytes_of(record.words);
    return bytes;
  }

 private:
  std::array<Record, kHorizon> records_{};
};

}  // namespace dissensus::monitor
