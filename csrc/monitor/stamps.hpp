// Stamps: the timestamps, request ids and attempt counters that change while nothing else does.
#pragma once

#include <vector>

#include "monitor/turn.hpp"

namespace dissensus::monitor {

// Cuts the stamps out of `text`, and leaves what lies around them in `pieces`. A tool's result
// loses the most and its call the least, since a call's ids and times say which item it is for.
void cut_stamps(Text text, Kind kind, std::vector<Text>& pieces);

}  // namespace dissensus::monitor
