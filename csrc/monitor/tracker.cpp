#include "monitor/tracker.hpp"

namespace dissensus::monitor {
namespace {

// An alarm stands until the score is this far down, so that it does not flicker at the threshold.
constexpr float kRecovery = 0.8f;

Loop name_loop(const History& history, Ages evidence) {
  const auto count = [&](auto test) {
    const Ages passing = history.earlier(test) | Ages{test(history[0])};
    return std::popcount(evidence & passing);
  };
  const auto moved = [&](Move move) {
    return count([=](auto& turn) { return turn.move == move; });
  };
  const auto marked = [&](Mark mark) {
    return count([=](auto& turn) { return (turn.marks & mark) != 0; });
  };
  const int all = std::popcount(evidence);
  if (2 * moved(Move::kBlank) >= all) return Loop::kBlank;
  if (2 * marked(kPassesOn) >= all) return Loop::kHandoff;
  if (2 * moved(Move::kCourtesy) > all) return Loop::kCourtesy;
  if (marked(kFailure) > 1) return Loop::kError;
  if (count([](auto& turn) { return turn.kind == Kind::kToolResult; })) return Loop::kPolling;
  const int copies = marked(kSaidAgain);
  if (marked(kStamped) > 1 && 4 * copies >= 3 * all) return Loop::kPolling;
  return copies == all ? Loop::kVerbatim : Loop::kReworded;
}

}  // namespace

void Tracker::clear() {
  judge_.clear();
  stall_ = {};
  echo_ = {};
  reading_ = {};
  alarm_ = {};
}

const Reading& Tracker::observe(const Turn& turn) {
  const std::int64_t number = reading_.turn + 1;
  if (!turn.text.data && turn.embedding.empty()) {
    throw std::invalid_argument("turn " + std::to_string(number) + " has no text and no embedding");
  }
  if (turn.kind == Kind::kPrompt) {
    return reading_ = {
               .turn = number, .stuck = reading_.stuck, .score = reading_.score, .lz = reading_.lz};
  }

  const Finding finding = judge_.judge(turn, number);
  const History& history = judge_.history();
  stall_.update(history, finding);
  echo_.update(history, finding);
  const float stall = stall_.score(), score = std::max(stall, echo_.score(history));

  const bool was_stuck = reading_.stuck;
  reading_ = {.turn = number,
              .stuck = score >= (was_stuck ? kRecovery * threshold_ : threshold_),
              .score = score,
              .novelty = 1 - history[0].likeness,
              .symbol = history[0].symbol,
              .lz = finding.lz,
              .repeats = finding.repeats};
  if (reading_.stuck && was_stuck) {
    alarm_.waste(turn);
  } else if (reading_.stuck) {
    raise(stall >= threshold_ ? stall_.turns(history) : Echo::turns(history, threshold_));
  }
  return reading_;
}

void Tracker::raise(Ages evidence) {
  const History& history = judge_.history();
  alarm_ = {
      .loop = name_loop(history, evidence), .turn = reading_.turn, .turns = numbers(evidence)};
  for (; evidence; evidence &= evidence - 1) {
    const std::int64_t source = history[std::countr_zero(evidence)].source;
    const bool cited =
        std::ranges::count(alarm_.turns, source) + std::ranges::count(alarm_.sources, source);
    if (source >= 0 && !cited) alarm_.sources.push_back(source);
  }
  std::ranges::sort(alarm_.sources);
}

std::vector<std::int64_t> Tracker::numbers(Ages ages) const {
  std::vector<std::int64_t> found(std::popcount(ages));
  for (size_t i = found.size(); ages; ages &= ages - 1) {
    found[--i] = judge_.history()[std::countr_zero(ages)].number;
  }
  return found;
}

template <class Archive>
void Tracker::archive(Archive& archive) {
  judge_.archive(archive);
  stall_.archive(archive);
  echo_.archive(archive);
  archive(reading_.turn, reading_.stuck, reading_.score, reading_.novelty, reading_.symbol,
          reading_.lz, reading_.repeats);
  archive(alarm_.loop, alarm_.turn, alarm_.turns, alarm_.sources, alarm_.wasted_turns,
          alarm_.wasted_characters);
  archive.require(alarm_.loop <= Loop::kPolling);
}

std::string Tracker::save() {
  Writer writer;
  archive(writer);
  return writer.bytes;
}

void Tracker::restore(std::string_view bytes) {
  Reader reader{bytes};
  try {
    archive(reader);
    reader.require(reader.bytes.empty());
  } catch (...) {
    clear();  // Half a state breaks what `observe` relies on.
    throw;
  }
}

}  // namespace dissensus::monitor
