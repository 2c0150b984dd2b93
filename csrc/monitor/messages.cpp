// How a message is judged by its words. docs/monitor.md gives the rules in prose.
#include "monitor/edits.hpp"
#include "monitor/judge.hpp"
#include "monitor/surface.hpp"

namespace dissensus::monitor {
namespace {

constexpr size_t kNewsTerms = 6;      // With this many new terms a message is news.
constexpr size_t kTrustedTerms = 8;   // With fewer terms, its likeness has less weight.
constexpr size_t kCourtesyTerms = 2;  // A courtesy may bring this many new terms,
constexpr size_t kHandoffTerms = 3;   // and a handoff this many.
constexpr size_t kHandoffLap = 4;     // A task is back if its sender spoke this recently.
constexpr size_t kSynonyms = 3;       // A short rewording may bring this many new topics.

// The roles of words that are said for form's sake.
constexpr std::uint8_t kFormula = kThanks | kPleasantry | kPassing | kWaiting;

}  // namespace

// How the latest message's terms stand to those of earlier messages.
struct Judge::Tally {
  size_t nearest = 0;      // The age of the message with the most overlap; the latest on a tie.
  float overlap = 0;       // Dice's coefficient of the two sets of terms.
  size_t inherited = 0;    // Terms that `nearest` was the first to use.
  size_t new_numbers = 0;  // New terms with a digit.
  size_t substance = 0, new_substance = 0;  // Terms that are no formula.
  size_t topics = 0, new_topics = 0;        // The substance, less the words that any plan has.
  bool polite = false;
};

// Enters a message's terms in the index, leaves them and their earlier users in `terms_` and
// `users_`, and gives every role that its words have.
std::uint8_t Judge::index_terms(const Record& record, std::uint64_t clock) {
  terms_.resize(record.words.size());
  size_t count = 0;
  std::uint8_t all_roles = 0;
  for (const Word word : record.words) {
    const std::uint8_t roles = lexicon_.roles(word);
    all_roles |= roles;
    terms_[count] = word;
    count += !(roles & kFiller);
  }
  terms_.resize(count);
  index_.add(clock, terms_, users_);
  return all_roles;
}

Judge::Tally Judge::tally_terms(std::uint8_t roles) {
  Record& record = history_[0];
  record.terms = terms_.size();
  Tally tally;
  const auto shared = count_by_age(users_);
  for (size_t age = 1; age < history_.size(); ++age) {
    const float overlap = 2.f * shared[age] / std::max(1u, record.terms + history_[age].terms);
    if (overlap > tally.overlap) tally.overlap = overlap, tally.nearest = age;
  }

  size_t new_terms = 0;
  for (size_t i = 0; i < terms_.size(); ++i) {
    new_terms += !users_[i];
    tally.new_numbers += (users_[i] == 0) & terms_[i] & 1;
    tally.inherited += users_[i] >> tally.nearest == 1;
  }
  record.new_terms = tally.new_substance = tally.new_topics = new_terms;
  tally.substance = tally.topics = record.terms;
  if (roles & (kFormula | kPlanning)) {
    for (size_t i = 0; i < terms_.size(); ++i) {
      const std::uint8_t own = lexicon_.roles(terms_[i]);
      const bool formula = own & kFormula, plain = own & (kFormula | kPlanning);
      tally.substance -= formula, tally.new_substance -= formula & !users_[i];
      tally.topics -= plain, tally.new_topics -= plain & !users_[i];
    }
  }
  const bool in_kind = history_.size() > 1 && history_[1].move == Move::kCourtesy;
  tally.polite = roles & kThanks || (roles & kPleasantry && (in_kind || !tally.substance));
  return tally;
}

// Whether the latest message, which is no copy, is like an earlier one for a good reason.
bool Judge::shows_progress(const Tally& tally) const {
  const Record &record = history_[0], &nearest = history_[tally.nearest];
  // One id can be more words than the sentence around it, so the overlap may be small.
  if (tally.overlap < kRelated) {
    return tally.nearest && record.new_terms && 4 * tally.new_numbers >= 3 * record.new_terms;
  }
  // Thanks that go back and forth swap the same few names.
  if (tally.polite && !tally.new_substance && tally.substance <= kCourtesyTerms) return false;
  if (tally.overlap >= kAlike) {
    if (record.marks & nearest.marks & kIsCode) return true;
    if (record.new_terms && 2 * tally.new_numbers >= record.new_terms) return true;
  }

  // The same terms in another order are no new values.
  if (tally.overlap == 1) return false;

  const auto is_value = [&](Word word) {
    return !(lexicon_.roles(word) & (kFiller | kFormula | kPlanning));
  };
  const Edits edits = find_edits(nearest.words, record.words, is_value);
  // A whole sentence in place of another is a value only if it is news.
  if (edits.long_edit && record.new_terms < kNewsTerms) return false;
  // Filling a template swaps words and leaves the frame. Rewording adds and drops words as well.
  const bool same_frame = 4 * edits.splices <= edits.swaps && 2 * edits.kept >= record.words.size();
  // A task that goes back and forth swaps the names of the same few agents.
  if (same_frame && edits.value) return tally.new_substance || !(record.marks & kPassesOn);
  // A revision keeps what the last one brought. A rewording forgets it.
  const bool small = 4 * edits.kept >= 3 * std::max(record.words.size(), nearest.words.size());
  return small && record.new_terms && nearest.new_terms &&
         10 * tally.inherited >= 9 * nearest.new_terms;
}

// What a message does that is neither a copy nor progress.
Move Judge::name_move(const Tally& tally, size_t since_speaker) const {
  const Record& record = history_[0];
  const Move busy = record.new_terms >= kNewsTerms ? Move::kNews : Move::kRemark;
  if (tally.new_numbers) return busy;
  if (record.marks & kPassesOn && tally.new_substance <= kHandoffTerms &&
      since_speaker <= kHandoffLap) {
    return Move::kHandoff;
  }
  // In a polite question, and in its answer, one new term is the whole point.
  const bool business = record.marks & kAsks || (history_.size() > 1 && history_[1].marks & kAsks);
  if (tally.polite && tally.new_substance <= (business ? 0 : kCourtesyTerms))
    return Move::kCourtesy;
  if (!record.new_terms && tally.overlap >= kAlike) return Move::kRehash;
  const bool nudge = history_.size() > 1 && history_[1].move == Move::kBlank;
  if (business || nudge || record.words.size() > kFewWords) return busy;
  // A short statement says the same again if it stays on old topics, or has next to none.
  const bool reworded = tally.overlap >= kRelated && 2 * tally.new_topics < tally.topics &&
                        tally.new_topics <= kSynonyms;
  const bool empty = !tally.new_topics && tally.topics <= kCourtesyTerms;
  if (reworded || (empty && since_speaker < kHorizon)) return Move::kRehash;
  return tally.new_topics >= kNewsTerms ? Move::kNews : Move::kRemark;
}

void Judge::judge_message(const Turn& turn, std::span<const std::uint64_t> hashes, float recurrence,
                          Finding& finding) {
  Record& record = history_[0];
  const auto keep = [&](std::span<const std::uint64_t> some) {
    record.words.resize(record.words.size() + some.size());
    std::ranges::transform(some, record.words.end() - some.size(), to_word);
  };
  if (hashes.empty()) {
    record.move = Move::kBlank;
    record.likeness = 1;
    finding.lap = 1;
    return;
  }
  if (record.marks & kStamped) {
    for (const Text piece : pieces_) keep(hasher_(piece));
  } else {
    keep(hashes);
  }

  find_code(turn.text, code_);
  const bool fenced = !code_.empty() && code_[0].data != turn.text.data;
  if (!code_.empty()) record.marks |= kIsCode;
  if (fenced) record.code = fingerprint(code_);
  record.fingerprint = code_.empty() ? fingerprint(record.words) : fingerprint(pieces_);

  const std::uint8_t all_roles = index_terms(record, history_.clock);
  // A long message is no courtesy for having such a word somewhere in it.
  const std::uint8_t roles = record.words.size() <= 2 * kFewWords ? all_roles : 0;
  const Tally tally = tally_terms(roles);
  finding.weight = std::min<float>(record.terms, kTrustedTerms) / kTrustedTerms;
  if (ends_on_question(turn.text)) record.marks |= kAsks;

  if (find_copies(finding)) {
    if (tally.polite && tally.substance <= kCourtesyTerms) record.move = Move::kCourtesy;
    return;
  }

  record.likeness = tally.overlap;
  const Ages same_code =
      fenced ? history_.earlier([&](const Record& other) { return other.code == record.code; }) : 0;
  if (same_code && record.new_terms < kNewsTerms) {
    record.move = Move::kRepeat;
    finding.repeats = same_code;
    finding.lap = std::countr_zero(same_code);
    return;
  }
  if (!same_code && shows_progress(tally)) {
    record.move = Move::kProgress;
    return;
  }

  // A message with hardly a new term may be pieced together from several earlier ones.
  if (record.terms && record.new_terms < kNewsTerms) {
    const float said_before = 1 - static_cast<float>(record.new_terms) / record.terms;
    record.likeness = std::max(tally.overlap, (tally.overlap + said_before) / 2);
  }
  if (record.likeness >= kAlike) finding.repeats = Ages{1} << tally.nearest;
  // The vectors of long messages on one topic are all alike, so only their words count.
  if (recurrence > record.likeness && record.words.size() <= kFewWords) {
    record.likeness = recurrence;
    finding.repeats |=
        history_.earlier([&](const Record& other) { return other.symbol == record.symbol; });
  }

  finding.lap = std::countr_zero(history_.earlier_from(record.speaker));
  record.move = name_move(tally, finding.lap);
}

}  // namespace dissensus::monitor
