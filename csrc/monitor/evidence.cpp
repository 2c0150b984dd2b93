#include "monitor/evidence.hpp"

#include <functional>

namespace dissensus::monitor {
namespace {

// Healthy sessions do repeat a call, and often end on a few courtesies, so those get more patience.
constexpr std::uint64_t kPatience = 4, kLongPatience = 6;
// A poll that has shown progress may stand still for this many laps.
constexpr std::uint64_t kPausedLaps = 4, kLongestPoll = 8;

// The share of the mean that one message replaces. It is quicker to forgive than to blame.
constexpr double kRise = 0.25, kFall = 0.375;
// Progress that follows other progress within this many turns is a pattern, and not chance.
constexpr std::uint64_t kProgressLap = 4;
// The echo is no stronger than the third strongest of the last eight turns, so that one summary or
// one doubled message never raises the alarm.
constexpr size_t kWitnesses = 3, kRecent = 8;

// Agreeing with others once a round, as a panel does, is weaker evidence than coming round again
// within a few turns, or than copying oneself.
double rise(const History& history, const Finding& finding) {
  constexpr int kSmallGroup = 4;
  const bool own_copy = history[0].move == Move::kRepeat && finding.lap < kHorizon;
  const int since_speaker = std::countr_zero(history.earlier_from(history[0].speaker));
  return own_copy || since_speaker <= kSmallGroup ? kRise : kRise / 3;
}

bool echoes(const Record& record) {
  return record.kind == Kind::kMessage && record.move != Move::kProgress &&
         record.move != Move::kBlank;
}

}  // namespace

// Whether the run goes on past the latest turn, which is not idle itself.
bool Stall::outlasts(const History& history) const {
  const Record& turn = history[0];
  // Numbering the tries at a call that is getting nowhere is no progress.
  if (turn.move == Move::kProgress) {
    return run_.calling && history[1].kind == Kind::kToolResult &&
           history[1].marks & (kFailure | kWaits) && turn.new_terms == 1 && !(turn.marks & kIsCode);
  }
  if (run_.failing) return turn.move == Move::kRemark || turn.move == Move::kNews;
  if (!run_.patience || turn.move != Move::kRemark || !is_idle(history[1].move)) return false;
  if (run_.tolerant || (history[1].move == Move::kRehash && turn.likeness >= kRelated)) return true;
  if (history[1].move != Move::kBlank) return false;
  // A speaker who never says anything is a proxy, and the work may well go on around it.
  const Ages spoken =
      history.earlier([](const Record& other) { return other.move != Move::kBlank; });
  const bool fell_silent = spoken & history.earlier_from(history[1].speaker);
  return fell_silent || turn.marks & kAsks || turn.new_terms <= 1;
}

void Stall::update(const History& history, const Finding& finding) {
  const Record& turn = history[0];
  if (turn.move == Move::kAnswer && turn.marks & kSaidAgain) {
    // An old answer to a new call proves nothing, but may turn out to be where a loop began.
    if (!run_.old_answer) ++run_.idle, ++run_.length;
    run_.old_answer = true;
    return;
  }
  if (!is_idle(turn.move)) {
    if (outlasts(history)) {
      ++run_.length;
      return;
    }
    const bool new_result = turn.move == Move::kAction && turn.kind == Kind::kToolResult;
    if (run_.patience && (new_result || turn.move == Move::kProgress)) {
      moving_call_ = history[1].fingerprint;
    }
    run_ = {};
    return;
  }

  ++run_.idle, ++run_.length;
  const bool tool = turn.kind != Kind::kMessage;
  const bool moving = turn.fingerprint == moving_call_ && turn.move == Move::kRepeat;
  const bool certain = turn.move == Move::kRepeat || turn.move == Move::kBlank;
  std::uint64_t patience = certain && !tool && !moving ? kPatience : kLongPatience;
  if (tool && moving) {
    patience = std::max(patience, kPausedLaps * std::min<std::uint64_t>(finding.lap, kLongestPoll));
  }
  run_.patience = std::max(run_.patience, patience);
  run_.calling |= turn.kind == Kind::kToolCall;
  // Different calls often give one result, so it is the calls that have to come round.
  if (turn.kind != Kind::kToolResult || !run_.calling) {
    run_.lap = std::min<std::uint64_t>(run_.lap, finding.lap);
  }
  run_.tolerant |= run_.calling || turn.move == Move::kHandoff;
  if (turn.kind == Kind::kToolResult) run_.failing = turn.marks & kFailure;
}

// Passes 0.6 as patience runs out. Until the run has come full circle, it may be no more than the
// fixed part of a cycle whose other part moves.
float Stall::score() const {
  if (!run_.patience) return 0;
  const double spent = static_cast<double>(run_.idle) / run_.patience;
  const bool full_circle = run_.lap < kHorizon && run_.lap <= run_.length;
  const double counted = full_circle ? spent : std::min(spent, 0.5);
  return 3 * counted / (3 * counted + 2);
}

Ages Stall::turns(const History& history) const {
  Ages ages = 0;
  for (size_t age = 0; age < std::min<std::uint64_t>(run_.length, history.size()); ++age) {
    ages |= Ages{is_idle(history[age].move)} << age;
  }
  return ages;
}

void Echo::update(const History& history, const Finding& finding) {
  const Record& turn = history[0];
  const bool progressing = ++since_progress_ <= kProgressLap;
  if (turn.move == Move::kAction) {
    mean_ /= 2;
  } else if (turn.move == Move::kProgress) {
    if (progressing) mean_ /= 4;
    since_progress_ = 0;
  } else if (!(progressing && turn.move == Move::kRepeat)) {
    const double gap = turn.likeness - mean_;
    mean_ += (gap > 0 ? rise(history, finding) : kFall) * finding.weight * gap;
  }
}

float Echo::score(const History& history) const {
  float recent[kRecent] = {};
  for (size_t age = 0; age < std::min(kRecent, history.size()); ++age) {
    if (echoes(history[age])) recent[age] = history[age].likeness;
  }
  std::ranges::sort(recent, std::greater{});
  return std::min<float>(mean_, recent[kWitnesses - 1]);
}

Ages Echo::turns(const History& history, float least) {
  Ages ages = 0;
  for (size_t age = 0; age < std::min(kRecent, history.size()); ++age) {
    ages |= Ages{echoes(history[age]) && history[age].likeness >= least} << age;
  }
  return ages;
}

}  // namespace dissensus::monitor
