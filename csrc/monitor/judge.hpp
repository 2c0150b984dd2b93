// Judges each turn against the earlier ones: what does it repeat, and did it move the work on?
#pragma once

#include <optional>

#include "monitor/archive.hpp"
#include "monitor/ideas.hpp"
#include "monitor/stamps.hpp"
#include "monitor/terms.hpp"
#include "text/words.hpp"

namespace dissensus::monitor {

struct Settings {
  double threshold;  // The score that raises the alarm.
  // The cosine above which two turns are one idea, for each source of vectors.
  double built_in_similarity, supplied_similarity;
  // The length of the embeddings that those were fitted to, 0 if to none, or nothing if any will
  // do.
  std::optional<size_t> dimension;
};

// What there is to say of the latest turn besides its Record.
struct Finding {
  Ages repeats = 0;
  size_t lap = kHorizon;  // How long ago its speaker last made this move, if within the horizon.
  float weight = 0;       // How far its likeness may be trusted: little for a few words.
  std::int32_t lz = 0;
};

class Judge {
 public:
  Judge(const Lexicon& lexicon, const Settings& settings)
      : lexicon_(lexicon), settings_(settings) {}

  void clear();

  // Adds the turn, which is no prompt, to the history.
  Finding judge(const Turn& turn, std::int64_t number);

  const History& history() const { return history_; }

  size_t heap_bytes() const {
    return history_.heap_bytes() + index_.heap_bytes() + built_in_.heap_bytes() +
           supplied_.heap_bytes() +
           heap_bytes_of(normalized_, unit_, pieces_, code_, terms_, users_);
  }

  void archive(Writer& writer);
  void archive(Reader& reader);

 private:
  struct Tally;
  static constexpr size_t kFewWords = 60;  // A short message has no more.

  void admit(const Turn& turn, std::int64_t number);
  float follow_ideas(const Turn& turn, std::span<const std::uint64_t> hashes, Finding& finding);
  void judge_tool(const Turn& turn, Finding& finding);
  void judge_embedding(float recurrence, Finding& finding);
  void judge_message(const Turn& turn, std::span<const std::uint64_t> hashes, float recurrence,
                     Finding& finding);
  Reach stamp_reach(Kind kind, std::uint8_t roles) const;
  bool is_asked_again() const;
  bool find_copies(Finding& finding);
  std::uint8_t index_terms(const Record& record, std::uint64_t clock);
  Tally tally_terms(std::uint8_t roles);
  bool shows_progress(const Tally& tally) const;
  Move name_move(const Tally& tally, size_t since_speaker) const;
  template <class Archive>
  void fields(Archive& archive);

  const Lexicon& lexicon_;
  Settings settings_;

  History history_;
  TermIndex index_;
  Ideas built_in_, supplied_;
  std::int32_t symbols_ = 0;      // Given out so far.
  std::uint32_t unanswered_ = 0;  // New calls whose results are yet to come.

  // Scratch space.
  // Its buffers take many times the longest text, which is too much for each of many monitors.
  static inline thread_local WordHasher hasher_;
  std::vector<double> normalized_;
  std::vector<float> unit_;
  std::vector<Text> pieces_, code_;
  std::vector<Word> terms_;
  std::vector<Ages> users_;
};

}  // namespace dissensus::monitor
