// How a team finds its row in a broadcast batch, and reads it.
#pragma once

#include "kernels/cuda/team.cuh"

namespace dissensus::cuda {

// vectors.py fills these structs, and sizes each team so that most rows fit in one tile.
inline constexpr int kAxes = 4;
inline constexpr int kPacks = 4;

template <class T>
struct Operand {
  const T* data;
  Index strides[kAxes];  // In elements, innermost first.
};

template <class T, int K>
struct Operands {
  Operand<T> each[K];
};

struct Batch {
  Index count, dim, team_width, axes;
  Index lengths[kAxes];
};

// Where a row lies along each axis.
class Place {
 public:
  DISSENSUS_INLINE Place(const Batch& batch, Index row) : flat_(batch.axes <= 1), index_{row} {
    DISSENSUS_UNROLL
    for (int axis = 1; axis < kAxes; ++axis) {
      if (axis >= batch.axes) break;
      index_[axis] = index_[axis - 1] / batch.lengths[axis - 1];
      index_[axis - 1] -= index_[axis] * batch.lengths[axis - 1];
    }
  }

  template <class T>
  DISSENSUS_INLINE const T* in(const Operand<T>& operand) const {
    const T* row = operand.data + index_[0] * operand.strides[0];
    if (flat_) return row;
    DISSENSUS_UNROLL
    for (int axis = 1; axis < kAxes; ++axis) row += index_[axis] * operand.strides[axis];
    return row;
  }

 private:
  bool flat_;
  Index index_[kAxes];
};

// One thread's share of a stretch of a row, in registers. All its loads start before any is used,
// and the team's lie side by side. `Packed` rows are whole, aligned packs; others are read an
// element at a time but into the same places, so layout changes no result.
template <class T, bool Packed, int Packs>
class Tile {
  static constexpr int kPack = Pack<T>::kSize;

 public:
  static constexpr int kSize = Packs * kPack;

  // How many components the team's tiles cover.
  DISSENSUS_INLINE static int span(Team team) { return team.width() * kSize; }

  // Places past the end of the row hold `fill`.
  DISSENSUS_INLINE void load(Team team, const T* row, Index start, Index dim, T fill = T{}) {
    DISSENSUS_UNROLL
    for (int i = 0; i < kSize; ++i) item(i) = fill;
    visit(team, row + start, dim - start, [](auto& held, const auto& stored) { held = stored; });
  }

  DISSENSUS_INLINE void store(Team team, T* row, Index start, Index dim) {
    visit(team, row + start, dim - start, [](const auto& held, auto& stored) { stored = held; });
  }

  DISSENSUS_INLINE T& item(int i) { return packs_[i / kPack].items[i % kPack]; }
  DISSENSUS_INLINE Real<T> operator[](int i) { return to_real(item(i)); }

 private:
  DISSENSUS_INLINE static const Pack<T>& pack_at(const T* at) {
    return *reinterpret_cast<const Pack<T>*>(at);
  }
  DISSENSUS_INLINE static Pack<T>& pack_at(T* at) { return *reinterpret_cast<Pack<T>*>(at); }

  template <class Element, class Move>
  DISSENSUS_INLINE void visit(Team team, Element* memory, Index remaining, Move move) {
    const int size = min<Index>(remaining, span(team));
    DISSENSUS_UNROLL
    for (int p = 0; p < Packs; ++p) {
      const int at = (p * team.width() + team.first()) * kPack;
      if constexpr (Packed) {
        if (at < size) move(packs_[p], pack_at(memory + at));
      } else {
        DISSENSUS_UNROLL
        for (int i = 0; i < kPack; ++i) {
          if (at + i < size) move(packs_[p].items[i], memory[at + i]);
        }
      }
    }
  }

  Pack<T> packs_[Packs];
};

// K rows that a team reads together. A second pass starts from the tiles that the first left in
// registers, so a row that fits in one tile is read once.
template <class T, bool Packed, int K>
struct Reader {
  // With one array, the work that each thread does once would outweigh that on so few bytes.
  using Share = Tile<T, Packed, K == 1 ? 2 * kPacks : kPacks>;
  static constexpr int kSize = Share::kSize;

  Team team;
  Index dim;
  const T* rows[K];
  T fill{};
  Share tiles[K];
  Index start = 0;

  template <class Use>
  DISSENSUS_INLINE void forward(Use use) {
    DISSENSUS_ROLLED
    for (start = 0;; start += Share::span(team)) {
      load(), use();
      if (start + Share::span(team) >= dim) return;
    }
  }

  template <class Use>
  DISSENSUS_INLINE void back(Use use) {
    DISSENSUS_ROLLED
    for (;; start -= Share::span(team), load()) {
      use();
      if (start == 0) return;
    }
  }

  DISSENSUS_INLINE void load() {
    DISSENSUS_UNROLL
    for (int i = 0; i < K; ++i) tiles[i].load(team, rows[i], start, dim, fill);
  }
};

template <bool Packed, class T, int K>
DISSENSUS_INLINE Reader<T, Packed, K> reader_of(const Batch& batch, const Operands<T, K>& arrays) {
  Reader<T, Packed, K> reader{Team(batch.team_width), batch.dim};
  const Place place(batch, reader.team.index());
  DISSENSUS_UNROLL
  for (int i = 0; i < K; ++i) reader.rows[i] = place.in(arrays.each[i]);
  return reader;
}

}  // namespace dissensus::cuda
