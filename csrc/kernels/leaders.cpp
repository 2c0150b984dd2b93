#include "kernels/leaders.hpp"

#include <algorithm>
#include <bit>

#include "parallel.hpp"

namespace dissensus {
namespace {

// Up to this many leaders, trying each is quicker than making a sketch.
constexpr size_t kFewLeaders = 6;
// Past this size the panels outgrow the cache. They are then read a slab at a time for a batch of
// queries, and threads share the batches of a round.
constexpr size_t kSlabBytes = 128 << 10;
constexpr size_t kBatch = 8 * kScreenTile;
constexpr size_t kRound = 16 * kBatch;

// Screening takes about this long for each component of each pair.
constexpr double kScreenNanoseconds = 0.004;

// Rows are taken a tile at a time. Fetching the next tile row by row, between other work, hides the
// wait for memory. The address may lie past the array, which a prefetch does not mind.
void prefetch(const void* row, std::ptrdiff_t distance, size_t bytes) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(row) + distance;
  for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(reinterpret_cast<void*>(address + i));
}

}  // namespace

template <class T>
Leaders<T>::Leaders(size_t dim, double threshold)
    : level_(kernels()),
      shape_{dim},
      threshold_(threshold),
      margin_(near_call_margin(dim)),
      panels_(level_.panel_width, shape_),
      tile_(level_, shape_, kScreenTile) {}

template <class T>
void Leaders<T>::truncate(size_t count) {
  leaders_.resize(count);
  panels_.clear();
  first_sketched_ = 0;
}

template <class T>
auto Leaders<T>::query(const T* row) const -> Query {
  const Real<T> inverse = inverse_length(level_.of<T>(), row, shape_.dim);
  const bool valid = !std::isnan(inverse) || !std::isnan(Careful<T>::cosine(row, row, shape_.dim));
  return {{row, inverse}, {threshold_}, valid};
}

template <class T>
bool Leaders<T>::restore(const T* row) {
  const Query leader = query(row);
  if (leader.valid) leaders_.push_back(leader);
  return leader.valid;
}

template <class T>
inline void Leaders<T>::offer(Query& query, size_t leader) const {
  const Vector& other = leaders_[leader];
  const Real<T> product = level_.of<T>().dot(query.row, other.row, shape_.dim);
  query.match.offer(leader, product * (query.inverse_length * other.inverse_length), margin_,
                    [&](size_t i) { return Careful<T>::cosine(query.row, row(i), shape_.dim); });
}

// Leaders are sketched when a search first needs them, so small sessions never pay for it.
template <class T>
void Leaders<T>::sketch_leaders_from(size_t first) {
  if (first < first_sketched_ || first > first_sketched_ + panels_.size()) {
    panels_.clear();
    first_sketched_ = first;
  }
  for (size_t i = first_sketched_ + panels_.size(); i < size(); ++i) {
    tile_.make(0, leaders_[i].row, leaders_[i].inverse_length);
    panels_.push_back(tile_[0]);
  }
}

// Offers each query the leaders from `first` on that pass the screen.
template <class T>
void Leaders<T>::search_from(size_t first, std::span<Query> queries, Sketches& sketches) const {
  float bars[kBatch];
  const auto set_bar = [&](size_t q) { bars[q] = queries[q].match.cosine - 2 * margin_; };
  for (size_t q = 0; q < (queries.size() + kScreenTile - 1) / kScreenTile * kScreenTile; ++q) {
    bars[q] = std::numeric_limits<float>::infinity();
    if (q >= queries.size() || !queries[q].valid) continue;
    prefetch(queries[q].row, queries[q].next_tile, shape_.dim * sizeof(T));
    sketches.make(q, queries[q].row, queries[q].inverse_length);
    set_bar(q);
  }

  const Panels panels = panels_.view();
  const size_t width = level_.panel_width, end = (panels_.size() + width - 1) / width;
  const size_t slab = kSlabBytes / panels_.panel_bytes() + 1;
  for (size_t begin = (first - first_sketched_) / width; begin < end; begin += slab) {
    const size_t stop = std::min(end, begin + slab);
    for (size_t tile = 0; tile < queries.size(); tile += kScreenTile) {
      std::uint32_t survivors[kScreenTile];
      for (size_t panel = begin; panel < stop; ++panel) {
        panel = level_.screen(&sketches[tile], bars + tile, panels, panel, stop, survivors);
        for (size_t q = 0; panel < stop && q < kScreenTile; ++q) {
          for (std::uint32_t lanes = survivors[q]; lanes; lanes &= lanes - 1) {
            const size_t leader = first_sketched_ + panel * width + std::countr_zero(lanes);
            if (leader >= first) offer(queries[tile + q], leader);
            set_bar(tile + q);
          }
        }
      }
    }
  }
}

// Gives symbols to a tile of queries that have been offered the first `searched` leaders.
template <class T>
void Leaders<T>::settle(std::span<Query> tile, size_t searched, std::int32_t* symbols) {
  const bool screened = size() - searched > kFewLeaders;
  if (screened) {
    sketch_leaders_from(searched);
    search_from(searched, tile, tile_);
    searched = size();
  }
  for (size_t q = 0; q < tile.size(); ++q) {
    Query& next = tile[q];
    if (!screened) prefetch(next.row, next.next_tile, shape_.dim * sizeof(T));
    for (size_t leader = searched; next.valid && leader < size(); ++leader) offer(next, leader);
    symbols[q] = next.match.leader;
    if (next.valid && next.match.leader == kNoSymbol) {
      symbols[q] = size();
      leaders_.push_back(next);
      if (screened) panels_.push_back(tile_[q]);
    }
  }
}

template <class T>
void Leaders<T>::assign(Rows<T> rows, size_t count, size_t threads, std::int32_t* symbols) {
  std::vector<Query> round;
  for (size_t done = 0; done < count;) {
    if (size() * shape_.padded < kSlabBytes || count - done <= kScreenTile) {
      Query tile[kScreenTile];
      const size_t taken = std::min(kScreenTile, count - done);
      for (size_t q = 0; q < taken; ++q) {
        tile[q] = query(rows[done + q]);
        tile[q].next_tile = rows.stride * std::ptrdiff_t{kScreenTile * sizeof(T)};
      }
      settle({tile, taken}, 0, symbols + done);
      done += taken;
      continue;
    }

    // Only the leaders that a round itself adds have to be searched in order.
    const size_t known = size();
    round.resize(std::min(kRound, count - done));
    sketch_leaders_from(0);
    const double cost = kScreenNanoseconds * shape_.padded * known * round.size();
    parallel_for((round.size() + kBatch - 1) / kBatch, cost, threads,
                 [&](size_t begin, size_t end) {
                   Sketches sketches(level_, shape_, kBatch);
                   for (size_t first = begin * kBatch; first < end * kBatch; first += kBatch) {
                     const std::span batch(&round[first], std::min(kBatch, round.size() - first));
                     for (size_t q = 0; q < batch.size(); ++q)
                       batch[q] = query(rows[done + first + q]);
                     search_from(0, batch, sketches);
                   }
                 });
    for (size_t q = 0; q < round.size(); q += kScreenTile) {
      settle({&round[q], std::min(kScreenTile, round.size() - q)}, known, symbols + done + q);
    }
    done += round.size();
  }
}

template <class T>
void Leaders<T>::assign(Rows<T> rows, size_t count, const Shortlists& shortlists, size_t threads,
                        std::int32_t* symbols) {
  std::vector<Query> queries(count);
  const double cost = 0.2 * shape_.dim * shortlists.width * count;
  parallel_for(count, cost, threads, [&](size_t begin, size_t end) {
    for (size_t q = begin; q < end; ++q) {
      queries[q] = query(rows[q]);
      for (const std::int64_t leader : std::span(shortlists.rows[q], shortlists.width)) {
        if (queries[q].valid && size_t(leader) < shortlists.among) offer(queries[q], leader);
      }
    }
  });
  for (size_t q = 0; q < count; q += kScreenTile) {
    settle({&queries[q], std::min(kScreenTile, count - q)}, shortlists.among, symbols + q);
  }
}

template <class T>
void symbolize(Rows<T> rows, size_t dim, std::span<const size_t> offsets, double threshold,
               size_t threads, std::int32_t* symbols) {
  // A session that holds much of the batch shares its own search among the threads. The rest are
  // dealt out by their first row, so that pieces hold equal numbers of rows.
  const size_t total = offsets.back(), large = std::max(8 * kRound, total / 4);
  const auto run = [&](size_t low, size_t high, bool large_ones) {
    Leaders<T> leaders(dim, threshold);
    size_t s = std::ranges::lower_bound(offsets, low) - offsets.begin();
    for (; offsets[s] < high; ++s) {
      const size_t count = offsets[s + 1] - offsets[s];
      if ((count >= large) != large_ones) continue;
      leaders.truncate(0);
      leaders.assign(rows.from(offsets[s]), count, large_ones ? threads : 1, symbols + offsets[s]);
    }
  };
  if (total >= large) run(0, total, true);
  const double cost = offsets.size() > 2 ? (30 + 0.4 * dim) * total : 0;
  parallel_for(total, cost, threads, [&](size_t low, size_t high) { run(low, high, false); });
}

template class Leaders<Half>;
template class Leaders<float>;
template class Leaders<double>;
template void symbolize(Rows<Half>, size_t, std::span<const size_t>, double, size_t, std::int32_t*);
template void symbolize(Rows<float>, size_t, std::span<const size_t>, double, size_t,
                        std::int32_t*);
template void symbolize(Rows<double>, size_t, std::span<const size_t>, double, size_t,
                        std::int32_t*);

}  // namespace dissensus
