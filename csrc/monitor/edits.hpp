// A quick, greedy comparison of two word sequences that are nearly the same.
#pragma once

#include <algorithm>
#include <utility>

#include "monitor/turn.hpp"

namespace dissensus::monitor {

struct Edits {
  size_t kept = 0;         // Words.
  size_t swaps = 0;        // Places where words gave way to others.
  size_t splices = 0;      // Places where words only came or only went.
  bool value = false;      // Whether a word that was swapped in passed the caller's test.
  bool long_edit = false;  // Whether they differ anywhere by more than a phrase.
};

template <class IsValue>
Edits find_edits(std::span<const Word> before, std::span<const Word> after, IsValue is_value) {
  constexpr size_t kLongestEdit = 6;
  Edits edits;
  // Whether they go on alike, or both end, once these many words are skipped.
  const auto meet = [&](size_t gone, size_t come) {
    if (gone >= before.size() || come >= after.size()) {
      return gone == before.size() && come == after.size();
    }
    return before[gone] == after[come];
  };
  // The shortest edit, and among those the most even. Failing that, all up to their common ending.
  const auto next_edit = [&]() -> std::pair<size_t, size_t> {
    for (size_t longer = 1; longer <= kLongestEdit; ++longer) {
      for (size_t shorter = longer + 1; shorter-- > 0;) {
        if (meet(longer, shorter)) return std::pair(longer, shorter);
        if (meet(shorter, longer)) return std::pair(shorter, longer);
      }
    }
    edits.long_edit = true;
    const size_t ending =
        std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first -
        before.rbegin();
    return {before.size() - ending, after.size() - ending};
  };

  while (true) {
    const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
    edits.kept += same;
    before = before.subspan(same), after = after.subspan(same);
    if (before.empty() && after.empty()) return edits;
    const auto [gone, come] = next_edit();
    ++(gone && come ? edits.swaps : edits.splices);
    if (gone) edits.value |= std::ranges::any_of(after.first(come), is_value);
    before = before.subspan(gone), after = after.subspan(come);
  }
}

}  // namespace dissensus::monitor
