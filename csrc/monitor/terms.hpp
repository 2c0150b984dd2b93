// Which turns within the horizon used each term. A term is a word that is not filler.
//
// With a bit for each turn, one look-up per word gives the overlap with every earlier turn at once.
#pragma once

#include <bit>
#include <vector>

#include "monitor/lexicon.hpp"
#include "monitor/turn.hpp"

namespace dissensus::monitor {

class TermIndex {
 public:
  // Keeps the memory, so that the next session starts without allocating.
  void clear() {
    slots_.clear();
    used_ = 0;
  }

  // Notes that the turn at `clock` uses `terms`, and reduces those to the distinct ones. Gives the
  // earlier turns that used each of them in `users`.
  void add(std::uint64_t clock, std::vector<Word>& terms, std::vector<Ages>& users) {
    constexpr size_t kStretch = 1024;  // Room is made for this many at a time, all assumed new.
    const auto now = static_cast<std::uint32_t>(clock);
    users.resize(terms.size());
    size_t distinct = 0;
    for (size_t first = 0; first < terms.size(); first += kStretch) {
      const size_t stop = std::min(terms.size(), first + kStretch);
      if (2 * (used_ + stop - first) > slots_.size()) rebuild(now, stop - first);
      size_t used = used_;
      for (size_t i = first; i < stop; ++i) {
        const Word term = terms[i];
        Slot& slot = slots_[find(term)];
        const Ages ages = slot.ages_at(now);
        used += slot.term == 0;
        slot = {ages | 1, term, now};
        terms[distinct] = term;
        users[distinct] = ages;
        distinct += ~ages & 1;
      }
      used_ = used;
    }
    terms.resize(distinct);
    users.resize(distinct);
  }

  size_t heap_bytes() const { return heap_bytes_of(slots_, live_); }

 private:
  struct Slot {
    Ages ages;  // As of `clock`.
    Word term;
    std::uint32_t clock;

    Ages ages_at(std::uint32_t now) const {
      const std::uint32_t passed = now - clock;
      return ages << passed % kHorizon & -Ages{passed < kHorizon};
    }
  };

  size_t find(Word word) const {
    return probe(word, slots_.size(), [&](size_t slot) { return slots_[slot].term; });
  }

  // Drops the terms that have left the horizon, which is what keeps the table's size bounded.
  void rebuild(std::uint32_t now, size_t incoming) {
    live_.resize(used_ + 1);
    used_ = 0;
    for (const Slot& slot : slots_) {
      live_[used_] = slot;
      used_ += slot.ages_at(now) != 0;
    }
    slots_.assign(std::bit_ceil(std::max<size_t>(128, 4 * (used_ + incoming))), {});
    for (size_t i = 0; i < used_; ++i) slots_[find(live_[i].term)] = live_[i];
  }

  std::vector<Slot> slots_, live_;
  size_t used_ = 0;
};

// For each age, how many of `users` hold it.
inline std::array<std::uint32_t, kHorizon> count_by_age(std::span<const Ages> users) {
  std::array<std::uint32_t, kHorizon> counts{};
  // Byte b of lanes[k] counts age 8 b + k, and can take 255 before it overflows.
  for (size_t first = 0; first < users.size(); first += 255) {
    const auto stretch = users.subspan(first, std::min<size_t>(255, users.size() - first));
    std::uint64_t lanes[8] = {};
    for (const Ages ages : stretch) {
      for (size_t k = 0; k < 8; ++k) lanes[k] += ages >> k & 0x0101010101010101;
    }
    for (size_t k = 0; k < 8; ++k) {
      for (size_t age = k; lanes[k]; age += 8, lanes[k] >>= 8) counts[age] += lanes[k] & 255;
    }
  }
  return counts;
}

}  // namespace dissensus::monitor
