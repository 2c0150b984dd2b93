// The two kinds of evidence that a session is stuck. Each gives a score from 0 to 1.
#pragma once

#include "monitor/judge.hpp"

namespace dissensus::monitor {

// Hard evidence: a run of turns that brought nothing at all.
class Stall {
 public:
  void update(const History& history, const Finding& finding);
  float score() const;

  // The idle turns of the run.
  Ages turns(const History& history) const;

  template <class Archive>
  void archive(Archive& archive) {
    archive(run_.idle, run_.length, run_.patience, run_.lap, run_.tolerant, run_.failing,
            run_.calling, run_.old_answer, moving_call_);
  }

 private:
  bool outlasts(const History& history) const;

  struct Run {
    std::uint64_t idle = 0, length = 0;
    std::uint64_t patience = 0;    // How many idle turns it takes to call this run stuck.
    std::uint64_t lap = kHorizon;  // The shortest way back to the same move.
    bool tolerant = false;         // It is of a kind that draws remarks.
    bool failing = false;          // A tool keeps giving the same error.
    bool calling = false, old_answer = false;  // Whether it holds such a turn.
  } run_;
  std::uint64_t moving_call_ = 0;  // The last call that gave a new result when made again.
};

// Soft evidence: messages that keep resembling earlier ones.
class Echo {
 public:
  void update(const History& history, const Finding& finding);
  float score(const History& history) const;

  // The recent messages whose likeness is at least `least`.
  static Ages turns(const History& history, float least);

  template <class Archive>
  void archive(Archive& archive) {
    archive(mean_, since_progress_);
  }

 private:
  double mean_ = 0;  // Of likeness, with weights that fade.
  std::uint64_t since_progress_ = kHorizon;
};

}  // namespace dissensus::monitor
