#include "kernels/lz76.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "kernels/kernels.hpp"
#include "kernels/suffix_array.hpp"
#include "parallel.hpp"

namespace dissensus {
namespace {

using std::int32_t;
using std::vector;

constexpr size_t kMaskBlock = kMaxMaskCount - kMaxMaskWindow;
// Up to this length, shifting bits is quicker than sorting suffixes.
constexpr size_t kMaxShifted = 4096;

// How many symbols from `start` on are copied by those from `source` on.
template <class Symbol>
size_t copied(std::span<const Symbol> text, size_t source, size_t start) {
  const auto first = text.begin() + start;
  return std::mismatch(first, text.end(), text.begin() + source).first - first;
}

// Tries every source for every phrase. Nothing beats that on a sequence that repeats itself, but
// otherwise it is quadratic, so it gives up after a few comparisons a symbol.
template <class Symbol>
std::optional<vector<int32_t>> starts_by_scanning(std::span<const Symbol> text) {
  vector<int32_t> starts;
  size_t work = 0;
  for (size_t start = 0, longest; start < text.size(); start += longest + 1) {
    starts.push_back(start);
    longest = 0;
    for (size_t source = 0; source < start && start + longest < text.size(); ++source) {
      const size_t length = copied(text, source, start);
      longest = std::max(longest, length);
      if ((work += length + 1) > 2 * text.size()) return std::nullopt;
    }
  }
  return starts;
}

// Renumbers the symbols from 0, and gives a bound on the new numbers.
template <class Symbol>
int32_t renumber(std::span<const Symbol> text, vector<int32_t>& letters) {
  const auto [low, high] = std::ranges::minmax(text);
  if (std::uint64_t(high) - std::uint64_t(low) < text.size()) {
    std::ranges::transform(text, letters.begin(), [min = low](Symbol s) { return s - min; });
    return high - low + 1;
  }
  std::unordered_map<Symbol, int32_t> numbers;
  std::ranges::transform(text, letters.begin(), [&](Symbol symbol) {
    return numbers.try_emplace(symbol, numbers.size()).first->second;
  });
  return numbers.size();
}

// The step of parse.hpp for any length, with a bit for each place where a copy of the phrase ends.
// It is quadratic, but takes 64 places at a time.
template <class Symbol>
vector<int32_t> starts_by_shifting(std::span<const Symbol> text) {
  vector<int32_t> letters(text.size()), starts;
  const size_t alphabet = renumber(text, letters), words = text.size() / 64 + 1;
  vector<std::uint64_t> places(alphabet * words), live(words);
  std::uint64_t any = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    std::uint64_t* same = &places[letters[i] * words];
    const std::uint64_t ended = any ? 0 : ~0ull;
    if (ended) starts.push_back(i);
    any = 0;
    for (std::uint64_t w = 0, carry = 0; w <= i / 64; ++w) {
      const std::uint64_t moved = live[w] << 1 | carry;
      carry = live[w] >> 63;
      any |= live[w] = (moved | ended) & same[w];
    }
    same[i / 64] |= 1ull << i % 64;
  }
  return starts;
}

// Of the suffixes that start earlier, the best source is the nearest on either side in sorted
// order.
template <class Symbol>
vector<int32_t> starts_by_sorting(std::span<const Symbol> text) {
  vector<int32_t> letters(text.size());
  const int32_t alphabet = renumber(text, letters);
  vector<int32_t> order = suffix_array(letters, alphabet);
  vector<int32_t>& ranks = letters;
  for (size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;

  // The searches cost n log n in all even if every position starts a phrase, unless the order has
  // long slopes. Block minima let them skip those.
  constexpr size_t kFan = 32;
  vector<vector<int32_t>> minima;
  minima.push_back(std::move(order));
  while (minima.back().size() > 1) {
    const vector<int32_t>& below = minima.back();
    vector<int32_t> level((below.size() + kFan - 1) / kFan, INT32_MAX);
    for (size_t i = 0; i < below.size(); ++i) level[i / kFan] = std::min(level[i / kFan], below[i]);
    minima.push_back(std::move(level));
  }
  const auto copied_from_nearest = [&](int32_t start, std::ptrdiff_t direction) -> size_t {
    size_t level = 0, at = ranks[start];
    const size_t entry = direction > 0 ? 0 : kFan - 1;
    do {
      while (at % kFan == kFan - 1 - entry && level + 1 < minima.size()) at /= kFan, ++level;
      if ((at += direction) >= minima[level].size()) return 0;
    } while (minima[level][at] >= start);
    while (level-- > 0) {
      at = std::min(at * kFan + entry, minima[level].size() - 1);
      while (minima[level][at] >= start) at += direction;
    }
    return copied(text, minima[0][at], start);
  };

  vector<int32_t> starts;
  for (size_t start = 0; start < text.size();) {
    starts.push_back(start);
    start += std::max(copied_from_nearest(start, -1), copied_from_nearest(start, 1)) + 1;
  }
  return starts;
}

// Where each phrase starts.
vector<int32_t> phrase_starts(Symbols symbols, size_t count) {
  const auto as = [=]<class Symbol>(Symbol) {
    const std::span text(static_cast<const Symbol*>(symbols.data), count);
    auto starts = starts_by_scanning(text);
    if (starts) return std::move(*starts);
    return count <= kMaxShifted ? starts_by_shifting(text) : starts_by_sorting(text);
  };
  return symbols.width == 1   ? as(std::int8_t{})
         : symbols.width == 2 ? as(std::int16_t{})
         : symbols.width == 4 ? as(std::int32_t{})
                              : as(std::int64_t{});
}

// The ends of one session that fall in a piece of the input: first, first + step, ... The first
// `partial` of them have windows that start where the session does.
struct Ends {
  size_t session, first, count, partial;
  int32_t* out;
};

}  // namespace

void check_window(size_t window) {
  if (window > 1 << 29) throw std::invalid_argument("a window is limited to 2^29 symbols");
}

int32_t lz76(Symbols symbols, size_t count) {
  if (count == 0) return 0;
  if (count > kMaxMaskWindow) return phrase_starts(symbols, count).size();
  Masks masks;
  int32_t phrases;
  kernels().match_masks(symbols.data, symbols.width, count, count, 1, masks);
  kernels().count_prefixes(masks, 0, count, 1, &phrases);
  return phrases;
}

void rolling_lz76(Symbols symbols, std::span<const size_t> offsets, size_t window, size_t step,
                  size_t threads, int32_t* out) {
  // A division costs as much as parsing a tiny session.
  const auto ends_within = [step](size_t length) { return step == 1 ? length : length / step; };
  size_t longest = 0;
  for (size_t s = 1; s < offsets.size(); ++s)
    longest = std::max(longest, offsets[s] - offsets[s - 1]);
  vector<size_t> strided(step == 1 ? 0 : offsets.size());
  for (size_t s = 1; s < strided.size(); ++s) {
    strided[s] = strided[s - 1] + (offsets[s] - offsets[s - 1]) / step;
  }
  const std::span<const size_t> written = step == 1 ? offsets : strided;
  if (written.back() == 0) return;
  window = std::min(window, longest);
  check_window(window);

  // Visits the ends in (low, high], counted along the whole input.
  const auto for_ends = [&](size_t low, size_t high, auto visit) {
    size_t s = std::ranges::upper_bound(offsets, low) - offsets.begin() - 1;
    for (; offsets[s] < high; ++s) {
      const size_t before = low > offsets[s] ? ends_within(low - offsets[s]) : 0;
      const size_t through = ends_within(std::min(high, offsets[s + 1]) - offsets[s]);
      if (through == before) continue;
      const size_t partial = std::clamp(ends_within(window), before, through) - before;
      visit(Ends{offsets[s], (before + 1) * step, through - before, partial,
                 out + written[s] + before});
    }
  };

  const size_t total = offsets.back();
  if (window > kMaxMaskWindow || step > std::min(8 * window, kMaxMaskStep)) {
    // The windows are too long for masks, or too far apart to share them.
    const double cost = window * (window > kMaxMaskWindow ? 20.0 : 3.0) * written.back();
    return parallel_for(
        total, written.back() > 1 ? cost : 0, threads, [&](size_t low, size_t high) {
          for_ends(low, high, [&](Ends ends) {
            const Symbols session = symbols.from(ends.session);
            // A prefix has the phrases of any longer one that start inside it.
            const auto starts =
                phrase_starts(session, ends.partial ? ends.first + (ends.partial - 1) * step : 0);
            for (size_t i = 0, end = ends.first; i < ends.count; ++i, end += step) {
              ends.out[i] = i < ends.partial
                                ? std::ranges::lower_bound(starts, int32_t(end)) - starts.begin()
                                : lz76(session.from(end - window), window);
            }
          });
        });
  }

  const Kernels& level = kernels();
  const double cost = (window + 63) / 64 * (total + 0.07 * window * written.back());
  parallel_for((total + kMaskBlock - 1) / kMaskBlock, cost, threads, [&](size_t begin, size_t end) {
    Masks masks;
    for (size_t block = begin; block < end; ++block) {
      // Masks ignore where sessions start, since no window reaches back past that.
      const size_t low = block * kMaskBlock, high = std::min(total, low + kMaskBlock);
      const size_t origin = low - std::min(low, window);
      level.match_masks(symbols.from(origin).data, symbols.width, high - origin, window, step,
                        masks);
      for_ends(low, high, [&](Ends ends) {
        if (ends.partial) {
          level.count_prefixes(masks, ends.session - origin, ends.first, ends.partial, ends.out);
        }
        if (ends.count > ends.partial) {
          const size_t start = ends.session + ends.first + ends.partial * step - window;
          level.count_windows(masks, start - origin, window, ends.count - ends.partial,
                              ends.out + ends.partial);
        }
      });
    }
  });
}

}  // namespace dissensus
