// What a reply says about itself: where its thinking ends, where its answer is, how sure it is.
// These work on bytes, as they must read every reply in a log.
#pragma once

#include <optional>
#include <string_view>

namespace dissensus::claims {

// The reply without its thinking. Empty if it never stopped thinking.
std::string_view spoken_part(std::string_view reply);

// The answer that the reply marks as its last word, as in "the answer is 18" or "\boxed{18}".
// Empty if the reply stops at the marker.
std::optional<std::string_view> stated_answer(std::string_view spoken);

struct StatedConfidence {
  double value;           // from 0 to 1
  std::string_view text;  // the words that state it
};

// "Confidence: 0.9", "confidence 8/10", "90% confident"
std::optional<StatedConfidence> stated_confidence(std::string_view spoken);

}  // namespace dissensus::claims
