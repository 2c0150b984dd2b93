// Idea symbols: the leader rule, applied in order to a stream of vectors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/leader_rule.hpp"
#include "kernels/sketches.hpp"

namespace dissensus {

// Leaders from an approximate search, which stand in for a search of the first `among` leaders.
struct Shortlists {
  Rows<std::int64_t> rows;  // Each is ascending. Negative entries are padding.
  size_t width;
  size_t among;
};

// Leaders point into the rows that they came from, which must outlive them or be `moved`.
template <class T>
class Leaders {
 public:
  Leaders(size_t dim, double threshold);

  size_t size() const { return leaders_.size(); }
  const T* row(size_t leader) const { return leaders_[leader].row; }
  void moved(size_t leader, const T* row) { leaders_[leader].row = row; }
  void truncate(size_t count);

  // Writes each row's symbol, or kNoSymbol if it is zero or not finite.
  void assign(Rows<T> rows, size_t count, size_t threads, std::int32_t* symbols);
  void assign(Rows<T> rows, size_t count, const Shortlists& shortlists, size_t threads,
              std::int32_t* symbols);

  // Makes a row the next leader without a search. False if it is zero or not finite.
  bool restore(const T* row);

 private:
  struct Vector {
    const T* row;
    Real<T> inverse_length;
  };
  struct Query : Vector {
    Match match;
    bool valid;
    std::ptrdiff_t next_tile = 0;  // How many bytes on a row lies that will soon be needed.
  };

  Query query(const T* row) const;
  void offer(Query& query, size_t leader) const;
  void sketch_leaders_from(size_t first);
  void search_from(size_t first, std::span<Query> queries, Sketches& sketches) const;
  void settle(std::span<Query> tile, size_t searched, std::int32_t* symbols);

  const Kernels& level_;
  SketchShape shape_;
  double threshold_, margin_;
  std::vector<Vector> leaders_;
  PanelStore panels_;
  size_t first_sketched_ = 0;  // The leader in the first lane of the first panel.
  Sketches tile_;
};

// Session s is rows[offsets[s]:offsets[s + 1]], and has its own leaders.
template <class T>
void symbolize(Rows<T> rows, size_t dim, std::span<const size_t> offsets, double threshold,
               size_t threads, std::int32_t* symbols);

}  // namespace dissensus
