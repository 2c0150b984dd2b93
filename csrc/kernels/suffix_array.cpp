// Induced sorting (Nong, Zhang and Chan's SA-IS).
//
// A suffix "rises" if it is smaller than the next one, and else "falls". A "valley" rises after a
// fall. Once the valleys are in order, two sweeps place all the other suffixes. The sweeps have no
// branch on the data, because on real sequences half of them would be mispredicted.
#include "kernels/suffix_array.hpp"

#include <algorithm>
#include <numeric>

namespace dissensus {
namespace {

using std::int32_t;
using std::vector;

// Keys are read at random, so the narrower they are, the more of them the cache holds.
template <class Key>
class Sorter {
 public:
  Sorter(const vector<int32_t>& text, int32_t alphabet)
      : size_(text.size()), padded_(size_ + 1), bounds_(2 * std::size_t(alphabet) + 1) {
    int32_t rises = 0, next = -1;
    for (int32_t i = size_; i-- > 0; next = text[i]) {
      rises = text[i] < next + rises;
      key(i) = 2 * text[i] + rises;
      ++bounds_[key(i) + 1];
    }
    std::partial_sum(bounds_.begin(), bounds_.end(), bounds_.begin());
  }

  vector<int32_t> sort() {
    vector<int32_t> positions(size_);
    std::iota(positions.begin(), positions.end(), 0);
    const vector<int32_t> valleys = only_valleys(std::move(positions));

    // A first round orders the valleys by the stretch up to the next one. Where stretches repeat,
    // the suffixes of the sequence of their names settle the order.
    vector<int32_t> ordered = only_valleys(induce(valleys));
    const vector<int32_t> names = name_stretches(valleys, ordered);
    const int32_t distinct = names.empty() ? 0 : *std::ranges::max_element(names) + 1;
    if (distinct < std::ssize(names)) {
      ordered = suffix_array(names, distinct);
      for (int32_t& valley : ordered) valley = valleys[valley];
    }
    return induce(ordered);
  }

 private:
  // Twice the letter, plus 1 if the suffix rises. Each key has its own bucket in the result.
  Key& key(int32_t position) { return padded_[position + 1]; }

  vector<int32_t> only_valleys(vector<int32_t> positions) {
    key(-1) = 1;
    std::size_t kept = 0;
    for (const int32_t position : positions) {
      positions[kept] = position;
      kept += key(position) & ~key(position - 1) & 1;
    }
    return {positions.begin(), positions.begin() + kept};
  }

  vector<int32_t> induce(const vector<int32_t>& valleys) {
    // An empty slot holds 0, whose predecessor is made to match neither sweep. What a sweep must
    // not place goes to the spare slot at the end.
    vector<int32_t> order(size_ + 1), next(bounds_);
    for (const int32_t valley : valleys) order[next[key(valley)]++] = valley;

    key(-1) = 1;
    order[next[key(size_ - 1)]++] = size_ - 1;
    for (int32_t i = 0; i < size_; ++i) {
      const int32_t before = order[i] - 1, bucket = key(before), falls = ~bucket & 1;
      order[size_ + (-falls & (next[bucket] - size_))] = before;
      next[bucket] += falls;
    }

    key(-1) = 0;
    std::copy(bounds_.begin() + 1, bounds_.end(), next.begin());
    for (int32_t i = size_; i-- > 0;) {
      const int32_t before = order[i] - 1, bucket = key(before), rises = bucket & 1;
      next[bucket] -= rises;
      order[size_ + (-rises & (next[bucket] - size_))] = before;
    }
    order.pop_back();
    return order;
  }

  // The rank of each valley's stretch, in the text's order. Equal stretches share a rank.
  vector<int32_t> name_stretches(vector<int32_t> valleys, const vector<int32_t>& ordered) {
    // Valleys are never adjacent, so half a position is a slot: first for a length, then a rank.
    // The last stretch ends the text and so equals no other; its length stays 0.
    vector<int32_t> slots(size_ / 2 + 1);
    for (std::size_t i = 1; i < valleys.size(); ++i) {
      slots[valleys[i - 1] / 2] = valleys[i] - valleys[i - 1] + 1;
    }
    int32_t rank = -1, previous = 0, previous_length = -1;
    for (const int32_t valley : ordered) {
      const int32_t length = slots[valley / 2];
      rank += length != previous_length ||
              !std::equal(&key(valley), &key(valley) + length, &key(previous));
      slots[valley / 2] = rank;
      previous = valley, previous_length = length;
    }
    for (int32_t& valley : valleys) valley = slots[valley / 2];
    return valleys;
  }

  int32_t size_;
  vector<Key> padded_;
  vector<int32_t> bounds_;
};

}  // namespace

vector<int32_t> suffix_array(const vector<int32_t>& text, int32_t alphabet) {
  if (text.empty()) return {};
  if (alphabet <= 1 << 7) return Sorter<std::uint8_t>(text, alphabet).sort();
  if (alphabet <= 1 << 15) return Sorter<std::uint16_t>(text, alphabet).sort();
  return Sorter<int32_t>(text, alphabet).sort();
}

}  // namespace dissensus
