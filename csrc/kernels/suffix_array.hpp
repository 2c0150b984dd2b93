#pragma once

#include <cstdint>
#include <vector>

namespace dissensus {

// The start of each suffix of `text`, in sorted order, in linear time. Letters are below
// `alphabet`, and neither it nor the length is above 2^30.
std::vector<std::int32_t> suffix_array(const std::vector<std::int32_t>& text,
                                       std::int32_t alphabet);

}  // namespace dissensus
