// Follows one session, turn by turn. Live monitors and batches both run this.
#pragma once

#include <string>
#include <string_view>

#include "monitor/evidence.hpp"

namespace dissensus::monitor {

// In the order of monitor/alarms.py.
enum class Loop : std::uint8_t {
  kVerbatim,
  kReworded,
  kCourtesy,
  kBlank,
  kHandoff,
  kError,
  kPolling,
};

struct Alarm {
  Loop loop = Loop::kVerbatim;
  std::int64_t turn = -1;
  std::vector<std::int64_t> turns = {};    // Those that show the loop.
  std::vector<std::int64_t> sources = {};  // The turns before them that they repeat.
  // What has come after `turn` with the alarm still standing.
  std::int64_t wasted_turns = 0, wasted_characters = 0;

  void waste(const Turn& spent) { ++wasted_turns, wasted_characters += spent.text.length; }
};

struct Reading {
  std::int64_t turn = -1;
  bool stuck = false;
  float score = 0, novelty = 1;
  std::int32_t symbol = -1, lz = 0;
  Ages repeats = 0;
};

class Tracker {
 public:
  Tracker(const Lexicon& lexicon, const Settings& settings)
      : threshold_(settings.threshold), judge_(lexicon, settings) {}

  // Starts another session, with the memory that the last one allocated.
  void clear();

  // Throws std::invalid_argument, and changes nothing, if the turn cannot be judged.
  const Reading& observe(const Turn& turn);

  const Reading& reading() const { return reading_; }
  // The latest, whether or not it still stands.
  const Alarm& alarm() const { return alarm_; }
  // The turns that the latest repeats, from the first on.
  std::vector<std::int64_t> repeats() const { return numbers(reading_.repeats); }
  std::int64_t first_repeated() const { return reading_.repeats ? judge_.history()[0].source : -1; }

  size_t bytes() const { return sizeof *this + judge_.heap_bytes(); }

  std::string save();
  void restore(std::string_view bytes);

 private:
  void raise(Ages evidence);
  std::vector<std::int64_t> numbers(Ages ages) const;
  template <class Archive>
  void archive(Archive& archive);

  float threshold_;
  Judge judge_;
  Stall stall_;
  Echo echo_;
  Reading reading_;
  Alarm alarm_;
};

}  // namespace dissensus::monitor
