// Idea symbols with a horizon: the leader rule, among the leaders that were used lately.
#pragma once

#include <algorithm>

#include "kernels/leader_rule.hpp"
#include "monitor/turn.hpp"

namespace dissensus::monitor {

// The leaders of one encoder's vectors.
class Ideas {
 public:
  void clear() {
    leaders_.clear();
    rows_.clear();
    dim_ = 0;
  }

  // Zero until the first vector.
  size_t dim() const { return dim_; }
  size_t heap_bytes() const { return heap_bytes_of(leaders_, rows_); }

  // The symbol of a unit vector at the time `clock`, which is `fresh` if it joins no leader.
  std::int32_t assign(std::span<const float> unit, double threshold, std::uint64_t clock,
                      std::int32_t fresh) {
    dim_ = unit.size();
    const auto row = [&](size_t leader) { return &rows_[leaders_[leader].row * dim_]; };
    const auto dot = kernels().of<float>().dot;
    const double margin = near_call_margin(dim_);
    Match match{threshold};
    auto expired = leaders_.end();
    for (size_t i = 0; i < leaders_.size(); ++i) {
      if (clock - leaders_[i].used >= kHorizon) {
        expired = leaders_.begin() + i;
        continue;
      }
      match.offer(i, dot(unit.data(), row(i), dim_), margin, [&](size_t leader) {
        return Careful<float>::cosine(unit.data(), row(leader), dim_);
      });
    }
    if (match.leader >= 0) {
      leaders_[match.leader].used = clock;
      return leaders_[match.leader].symbol;
    }

    if (expired == leaders_.end()) {
      leaders_.push_back({clock, fresh, static_cast<std::uint32_t>(leaders_.size())});
      rows_.insert(rows_.end(), unit.begin(), unit.end());
    } else {
      const std::uint32_t vacant = expired->row;
      leaders_.erase(expired);
      leaders_.push_back({clock, fresh, vacant});
      std::ranges::copy(unit, row(leaders_.size() - 1));
    }
    return fresh;
  }

  template <class Archive>
  void archive(Archive& archive) {
    archive(dim_, leaders_, rows_);
    archive.require(rows_.size() == leaders_.size() * std::uint64_t{dim_});
    archive.require(leaders_.empty() || dim_ > 0);
    for (const Leader& leader : leaders_) archive.require(leader.row < leaders_.size());
  }

 private:
  struct Leader {
    std::uint64_t used;
    std::int32_t symbol;
    std::uint32_t row;
  };

  std::vector<Leader> leaders_;  // The earliest first.
  std::vector<float> rows_;
  std::uint32_t dim_ = 0;
};

}  // namespace dissensus::monitor
