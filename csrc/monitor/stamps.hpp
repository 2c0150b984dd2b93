// Stamps: the timestamps, request ids and attempt counters that change while nothing else does.
#pragma once

#include <vector>

#include "monitor/turn.hpp"

namespace dissensus::monitor {

// How much counts as a stamp.
enum class Reach {
  kCall,     // Its ids and times say which item it is for, so only its counters.
  kMessage,  // Times and trace ids as well.
  kChat,     // A courtesy, a handoff or a plan: those, and the numbering of the turns.
  kStatus,   // The answer to a poll, or an error: any id, date or duration.
};

// Cuts the stamps out of `text`, and leaves what lies around them in `pieces`.
void cut_stamps(Text text, Reach reach, std::vector<Text>& pieces);

}  // namespace dissensus::monitor
