// What a turn's characters say beyond its words: its exact identity, and whether it is code, an
// error, a question or a handoff.
#pragma once

#include <vector>

#include "monitor/turn.hpp"

namespace dissensus::monitor {

// Equal for equal input on every platform, whatever the width of its characters.
std::uint64_t fingerprint(std::span<const Text> pieces);
std::uint64_t fingerprint(std::span<const Word> words);

// Leaves in `blocks` the fenced code of `text`, or all of it if it is bare code or data.
void find_code(Text text, std::vector<Text>& blocks);

bool reports_failure(Text text);
bool ends_on_question(Text text);

// Whether a tool call passes the task to another agent, going by the names that frameworks use.
bool is_handoff_call(Text text);

}  // namespace dissensus::monitor
