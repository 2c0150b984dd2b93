// A whole recorded session, through the same Tracker that a live monitor has.
#pragma once

#include <memory>

#include "monitor/tracker.hpp"

namespace dissensus::monitor {

// One entry for each turn of a batch.
struct TurnColumns {
  float *scores, *novelty;
  std::int32_t *symbols, *lz, *repeats;
};

struct Outcome {
  float peak = 0;
  // The session's first alarm, with what was wasted under all of its alarms.
  std::unique_ptr<Alarm> alarm;
  std::int64_t recovered = -1;  // The turn from which no alarm stood any more.
  std::string error;            // Why it cannot be judged.
};

// Writes the session's turns to `out`, from entry `first` on.
inline Outcome follow(Tracker& tracker, std::span<const Turn> turns, TurnColumns out,
                      size_t first) {
  Outcome outcome;
  tracker.clear();
  try {
    for (size_t i = first; const Turn& turn : turns) {
      const bool was_stuck = tracker.reading().stuck;
      const Reading& now = tracker.observe(turn);
      out.scores[i] = now.score, out.novelty[i] = now.novelty;
      out.symbols[i] = now.symbol, out.lz[i] = now.lz;
      out.repeats[i++] = tracker.first_repeated();
      outcome.peak = std::max(outcome.peak, now.score);

      if (now.stuck && !outcome.alarm) outcome.alarm = std::make_unique<Alarm>(tracker.alarm());
      if (now.stuck != was_stuck) outcome.recovered = now.stuck ? -1 : now.turn;
      if (now.stuck && was_stuck && turn.kind != Kind::kPrompt) outcome.alarm->waste(turn);
    }
  } catch (const std::invalid_argument& fault) {
    outcome.error = fault.what();
  }
  return outcome;
}

}  // namespace dissensus::monitor
