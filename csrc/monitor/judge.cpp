// The parts of a judgement that every turn gets. messages.cpp has the rules for words.
#include "monitor/judge.hpp"

#include <string>

#include "monitor/surface.hpp"

namespace dissensus::monitor {
namespace {

// The likeness of a turn whose idea has come up before, and of one that also follows the same ideas
// as it did then, which is when its symbol extends an LZ76 phrase.
constexpr float kOldIdea = 0.75f, kOldSequence = 0.9f;

}  // namespace

void Judge::clear() {
  history_.clock = symbols_ = unanswered_ = 0;
  index_.clear();
  built_in_.clear();
  supplied_.clear();
}

Finding Judge::judge(const Turn& turn, std::int64_t number) {
  admit(turn, number);
  ++history_.clock;
  Record& record = history_[0];
  record.words.clear();
  record = {.number = number,
            .speaker = fingerprint({&turn.speaker, 1}),
            .kind = turn.kind,
            .words = std::move(record.words)};

  Finding finding;
  const bool wordless = turn.text.length == 0 && !turn.embedding.empty();
  const auto hashes = hasher_(turn.text);
  const float recurrence = follow_ideas(turn, hashes, finding);
  // A handoff is something said to another agent, even where a framework makes it a call.
  if (turn.kind == Kind::kToolCall && is_handoff_call(turn.text)) {
    record.kind = Kind::kMessage;
    record.marks |= kPassesOn;
  }

  if (wordless) {
    terms_.resize(unit_.size());
    std::ranges::transform(unit_, terms_.begin(), [](float x) { return std::bit_cast<Word>(x); });
    record.fingerprint = fingerprint(terms_);
  } else {
    const std::uint8_t roles = hashes.size() <= kFewWords ? lexicon_.roles(hashes) : 0;
    if (roles & kWaiting) record.marks |= kWaits;
    if (roles & kPassing && turn.kind == Kind::kMessage) record.marks |= kPassesOn;
    if (is_asked_again()) record.marks |= kReplies;
    cut_stamps(turn.text, stamp_reach(turn.kind, roles), pieces_);
    if (pieces_.size() > 1) record.marks |= kStamped;
    if (record.kind != Kind::kMessage) record.fingerprint = fingerprint(pieces_);
  }

  if (record.kind != Kind::kMessage) {
    judge_tool(turn, finding);
  } else if (wordless) {
    judge_embedding(recurrence, finding);
  } else {
    judge_message(turn, hashes, recurrence, finding);
  }

  if (finding.repeats) record.source = history_[std::bit_width(finding.repeats) - 1].number;
  if (record.move == Move::kRepeat && record.kind != Kind::kToolCall &&
      reports_failure(turn.text)) {
    record.marks |= kFailure;
  }
  return finding;
}

// Throws, before anything has changed, if the turn cannot be judged. Leaves its embedding, if it
// has one, in `unit_`.
void Judge::admit(const Turn& turn, std::int64_t number) {
  const auto refuse = [&](const std::string& fault) {
    throw std::invalid_argument("turn " + std::to_string(number) + ": the embedding " + fault);
  };
  const size_t dim = turn.embedding.size();
  const auto shape = [](size_t length) { return "shape (" + std::to_string(length) + ",)"; };
  if (const auto fitted = settings_.dimension; fitted && dim != *fitted) {
    const std::string made_for =
        ", but the profile was made for " +
        (*fitted ? "embeddings of " + shape(*fitted) : "the built-in encoder");
    if (dim) refuse("has " + shape(dim) + made_for);
    if (turn.kind == Kind::kMessage && !hasher_(turn.text).empty()) refuse("is missing" + made_for);
  }
  if (dim == 0) return;
  if (supplied_.dim() && dim != supplied_.dim()) {
    refuse("has " + shape(dim) + ", but earlier ones have " + shape(supplied_.dim()));
  }
  if (!std::ranges::all_of(turn.embedding, [](double x) { return std::isfinite(x); })) {
    refuse("holds NaN or infinity");
  }
  if (std::ranges::all_of(turn.embedding, [](double x) { return x == 0; })) refuse("is all zeros");
  normalized_.resize(dim);
  Careful<double>::normalize(turn.embedding.data(), dim, normalized_.data());
  unit_.assign(normalized_.begin(), normalized_.end());
}

// Gives the turn its symbol and its LZ76 count, and returns the likeness that those suggest.
float Judge::follow_ideas(const Turn& turn, std::span<const std::uint64_t> hashes,
                          Finding& finding) {
  Record& record = history_[0];
  if (turn.embedding.empty()) {
    unit_.resize(kEmbeddingDim);
    embed_words(hashes, unit_.data());
    record.symbol =
        built_in_.assign(unit_, settings_.built_in_similarity, history_.clock, symbols_);
  } else {
    record.symbol =
        supplied_.assign(unit_, settings_.supplied_similarity, history_.clock, symbols_);
  }

  const size_t count = history_.size();
  std::int32_t window[kHorizon], phrases[2] = {0, 1};  // Without this turn, and with it.
  if (count > 1) {
    for (size_t age = 0; age < count; ++age) window[count - 1 - age] = history_[age].symbol;
    Masks masks;
    kernels().match_masks(window, sizeof *window, count, count, 1, masks);
    kernels().count_prefixes(masks, 0, count - 1, 2, phrases);
  }
  finding.lz = phrases[1];

  if (record.symbol != symbols_) return phrases[1] == phrases[0] ? kOldSequence : kOldIdea;
  symbols_ = (symbols_ + 1u) & INT32_MAX;
  return 0;
}

// Whether the turn before the latest is another speaker's request, made again. If the repeats began
// only after the work was under way, they acknowledge it, as "Done." does.
bool Judge::is_asked_again() const {
  return history_.size() > 2 && history_[1].move == Move::kRepeat &&
         history_[1].speaker != history_[0].speaker &&
         (history_[2].move != Move::kProgress || history_[2].marks & kReplies);
}

// An id in a report of finished work names the item. In a report of a standstill it is noise.
Reach Judge::stamp_reach(Kind kind, std::uint8_t roles) const {
  if (kind == Kind::kToolCall) return Reach::kCall;
  const bool reply = kind == Kind::kToolResult || history_[0].marks & kReplies;
  const bool waits = roles & kWaiting;
  if (roles & kDone && !(reply && waits)) return Reach::kMessage;
  const bool chat = kind == Kind::kMessage && roles & (kThanks | kPassing | kIntent);
  if (chat && !waits) return Reach::kChat;
  return reply || waits ? Reach::kStatus : Reach::kMessage;
}

// Notes the earlier turns that the latest is a copy of, and says whether there are any.
bool Judge::find_copies(Finding& finding) {
  Record& record = history_[0];
  const Ages copies = history_.earlier([&](const Record& other) {
    return (other.fingerprint == record.fingerprint) & (other.kind == record.kind);
  });
  if (!copies) return false;
  finding.repeats = copies;
  finding.lap = std::countr_zero(copies & history_.earlier_from(record.speaker));
  record.move = Move::kRepeat;
  record.likeness = 1;
  record.marks |= kSaidAgain;
  return true;
}

// Programs read these, so they are repeats only if exactly so: one character makes another item.
void Judge::judge_tool(const Turn& turn, Finding& finding) {
  Record& record = history_[0];
  const bool call = turn.kind == Kind::kToolCall;
  if (call && history_.size() > 1 && history_[1].kind != Kind::kToolCall) unanswered_ = 0;
  const bool copy = find_copies(finding);
  if (!call && unanswered_) {
    --unanswered_;
    record.move = Move::kAnswer;
    record.likeness = finding.repeats = 0;
  } else if (!copy) {
    unanswered_ += call;
    record.move = Move::kAction;
  }
}

void Judge::judge_embedding(float recurrence, Finding& finding) {
  finding.weight = 1;
  if (find_copies(finding)) return;
  Record& record = history_[0];
  record.likeness = recurrence;
  record.move = recurrence ? Move::kRemark : Move::kNews;
  finding.repeats =
      history_.earlier([&](const Record& other) { return other.symbol == record.symbol; });
}

template <class Archive>
void Judge::fields(Archive& archive) {
  archive(history_.clock, symbols_, unanswered_);
  for (size_t age = 0; age < history_.size(); ++age) {
    Record& r = history_[age];
    archive(r.number, r.source, r.speaker, r.fingerprint, r.code, r.terms, r.new_terms, r.symbol,
            r.likeness, r.kind, r.move, r.marks, r.words);
  }
  built_in_.archive(archive);
  supplied_.archive(archive);
  archive.require(built_in_.dim() == 0 || built_in_.dim() == kEmbeddingDim);
}

void Judge::archive(Writer& writer) { fields(writer); }

void Judge::archive(Reader& reader) {
  clear();
  fields(reader);
  for (size_t age = history_.size(); age-- > 0;) index_terms(history_[age], history_.clock - age);
}

}  // namespace dissensus::monitor
