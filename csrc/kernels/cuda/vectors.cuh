// The kernels on rows of floats. A team takes one row of the result, and makes one pass over
// memory.
#pragma once

#include "kernels/cuda/rows.cuh"
#include "kernels/portable/careful.hpp"
#include "kernels/portable/formulas.hpp"

namespace dissensus::cuda {

// Left to itself, ptxas saves registers by waiting for each load before it starts the next. Told
// that only this many blocks need fit on a multiprocessor, it keeps all the tiles' loads in flight.
template <int Tiles, bool Packed>
inline constexpr int kResident = Tiles == 1   ? 3 + Packed
                                 : Tiles <= 3 ? 2 + Packed
                                              : 1 + Packed;

// Every dot product among the rows. Each tile is summed apart, so that rounding does not pile up.
template <class T, bool Packed, int K, class R, int N>
DISSENSUS_INLINE void all_products(Reader<T, Packed, K>& reader, R (&sums)[N]) {
  static_assert(N == pair_index(K, 0));
  reader.forward([&] {
    R parts[N] = {};
    DISSENSUS_UNROLL
    for (int at = 0; at < reader.kSize; ++at) {
      DISSENSUS_UNROLL
      for (int i = 0; i < K; ++i) {
        DISSENSUS_UNROLL
        for (int j = 0; j <= i; ++j) {
          R& part = parts[pair_index(i, j)];
          part = fma(reader.tiles[i][at], reader.tiles[j][at], part);
        }
      }
    }
    DISSENSUS_UNROLL
    for (int i = 0; i < N; ++i) sums[i] += parts[i];
  });
  reader.team.add_up(sums);
}

template <class T>
__noinline__ double careful_cosine(Team team, const T* a, const T* b, Index dim) {
  return careful::cosine(team, a, b, dim);
}

template <class T, bool Packed, int K, class R>
DISSENSUS_INLINE R cosine_of(const Reader<T, Packed, K>& reader, const R* sums, int i, int j) {
  const R ii = sums[pair_index(i, i)], jj = sums[pair_index(j, j)];
  if (in_range(ii) && in_range(jj)) return cosine_from(sums[pair_index(i, j)], ii, jj);
  return careful_cosine(reader.team, reader.rows[i], reader.rows[j], reader.dim);
}

template <class T, bool Packed>
__global__ void __launch_bounds__(kBlock, (kResident<2, Packed>))
    cosine(Batch batch, Operands<T, 2> arrays, Real<T>* out) {
  auto reader = reader_of<Packed>(batch, arrays);
  if (reader.team.index() >= batch.count) return;
  Real<T> sums[3] = {};
  all_products(reader, sums);
  const Real<T> result = cosine_of(reader, sums, 1, 0);
  if (reader.team.first() == 0) out[reader.team.index()] = result;
}

// Few positions: all their tiles and products fit in registers.
template <class T, bool Packed, int K>
__global__ void __launch_bounds__(kBlock, (kResident<K, Packed>))
    disagreement(Batch batch, Operands<T, K> arrays, Real<T>* out) {
  auto reader = reader_of<Packed>(batch, arrays);
  if (reader.team.index() >= batch.count) return;
  Real<T> sums[pair_index(K, 0)] = {}, support[K];
  all_products(reader, sums);
  DISSENSUS_UNROLL
  for (int i = 0; i < K; ++i) {
    support[i] = 1;
    DISSENSUS_UNROLL
    for (int j = 0; j < i; ++j) {
      const Real<T> share = support_from(cosine_of(reader, sums, i, j));
      support[i] += share, support[j] += share;
    }
  }
  if (reader.team.first() == 0) out[reader.team.index()] = disagreement_from(support, K);
}

// Many positions, a pair at a time; the cache serves all but the first reading of a row.
// `scratch` has room for k numbers for each row of the result.
template <class T, bool Packed>
__global__ void __launch_bounds__(kBlock, (kResident<2, Packed>))
    disagreement_of_many(Batch batch, const Operand<T>* arrays, Index k, Real<T>* scratch,
                         Real<T>* out) {
  const Team team(batch.team_width);
  if (team.index() >= batch.count) return;
  const Place place(batch, team.index());
  Real<T>* support = scratch + team.index() * k;
  for (Index i = 0; i < k; ++i) {
    Real<T> own = 1;
    DISSENSUS_ROLLED
    for (Index j = 0; j < i; ++j) {
      Reader<T, Packed, 2> reader{team, batch.dim, {place.in(arrays[j]), place.in(arrays[i])}};
      Real<T> sums[3] = {};
      all_products(reader, sums);
      const Real<T> share = support_from(cosine_of(reader, sums, 1, 0));
      own += share;
      if (team.first() == 0) support[j] += share;
    }
    if (team.first() == 0) support[i] = own;
  }
  if (team.first() == 0) out[team.index()] = disagreement_from(support, k);
}

template <class T>
__noinline__ void careful_project(Team team, const T* x, const T* center, Index dim,
                                  double min_cosine, T* out) {
  careful::project(team, x, center, dim, min_cosine, out);
}

template <class T, bool Packed>
__global__ void __launch_bounds__(kBlock, (kResident<2, Packed>))
    project(Batch batch, Operands<T, 2> arrays, double min_cosine, T* out) {
  using R = Real<T>;
  auto reader = reader_of<Packed>(batch, arrays);
  const Team team = reader.team;
  if (team.index() >= batch.count) return;
  out += team.index() * batch.dim;
  const R rim_sine = sine_from(min_cosine);
  R sums[3] = {};
  all_products(reader, sums);
  const Turn<R> turn(sums[0], sums[1], sums[2], min_cosine, rim_sine);
  if (!turn.safe) {
    return careful_project(team, reader.rows[0], reader.rows[1], batch.dim, min_cosine, out);
  }
  reader.back([&] {
    auto &x = reader.tiles[0], &center = reader.tiles[1];
    if (!turn.inside) {
      DISSENSUS_UNROLL
      for (int at = 0; at < reader.kSize; ++at) {
        x.item(at) = from_real<T>(fma(turn.x_weight, x[at], turn.center_weight * center[at]));
      }
    }
    x.store(team, out, reader.start, batch.dim);
  });
}

// Unit rows for cuBLAS, which has no use for a second type: float16 rows are widened first.
template <class R, bool Packed>
__global__ void __launch_bounds__(kBlock, (kResident<2, Packed>))
    normalize(Batch batch, Operands<R, 1> arrays, R* out) {
  auto reader = reader_of<Packed>(batch, arrays);
  const Team team = reader.team;
  if (team.index() >= batch.count) return;
  out += team.index() * batch.dim;
  R square[1] = {};
  all_products(reader, square);
  if (!in_range(square[0])) return careful::normalize(team, reader.rows[0], batch.dim, out);
  reader.back([&, scale = 1 / sqrt(square[0])] {
    DISSENSUS_UNROLL
    for (int at = 0; at < reader.kSize; ++at) reader.tiles->item(at) *= scale;
    reader.tiles->store(team, out, reader.start, batch.dim);
  });
}

// Hardly any value needs it, and only reading the rest halves the traffic to memory.
template <class R>
__global__ void __launch_bounds__(kBlock) clip(R* values, Index count) {
  const Team team(kBlock);
  const Index start = team.index() * Tile<R, false, kPacks>::span(team);
  Tile<R, false, kPacks> tile;
  tile.load(team, values, start, count);
  bool beyond = false;
  DISSENSUS_UNROLL
  for (int at = 0; at < tile.kSize; ++at) {
    beyond |= tile[at] * tile[at] > 1;
    tile.item(at) = clip_cosine(tile[at]);
  }
  if (beyond) tile.store(team, values, start, count);
}

// A row's largest value. A true division of each weight by it would cost more than the logarithm.
template <class R>
struct Top {
  R value, inverse = 1 / value;

  DISSENSUS_INLINE friend R operator-(R x, Top top) { return x - top.value; }
  DISSENSUS_INLINE friend R operator/(R x, Top top) { return x == top.value ? 1 : x * top.inverse; }
};

template <class T>
__noinline__ double careful_entropy(Team team, const T* row, Index dim) {
  const auto weight = [=](size_t i) { return to_double(row[i]); };
  const double top = careful::largest(team, dim, weight);
  double sums[2] = {};
  DISSENSUS_ROLLED
  for (Index i = team.first(); i < dim; i += team.width()) Weights::add(sums, weight(i), top);
  team.add_up(sums);
  return entropy_from(sums[0], sums[1]);
}

template <class Reading, class T, bool Packed>
DISSENSUS_INLINE Real<T> entropy_of(Reader<T, Packed, 1>& reader) {
  using R = Real<T>;
  reader.fill = from_real<T>(Reading::kImpossible);
  R largest = Reading::kImpossible;
  reader.forward([&] {
    DISSENSUS_UNROLL
    for (int at = 0; at < reader.kSize; ++at) largest = max(reader.tiles[0][at], largest);
  });
  const Top<R> top{reader.team.largest(largest)};
  constexpr bool divides = Reading::kImpossible == Weights::kImpossible;
  if constexpr (divides) {
    if (!in_range(top.value)) return careful_entropy(reader.team, reader.rows[0], reader.dim);
  }

  R sums[2] = {};
  reader.back([&] {
    R parts[2] = {};
    DISSENSUS_UNROLL
    for (int at = 0; at < reader.kSize; ++at) Reading::add(parts, reader.tiles[0][at], top);
    sums[0] += parts[0], sums[1] += parts[1];
  });
  reader.team.add_up(sums);
  return entropy_from(sums[0], sums[1]);
}

template <class T, bool Packed, class Reading>
__global__ void __launch_bounds__(kBlock, (kResident<1, Packed>))
    entropy(Batch batch, Operands<T, 1> arrays, Real<T>* out) {
  auto reader = reader_of<Packed>(batch, arrays);
  if (reader.team.index() >= batch.count) return;
  const Real<T> bits = entropy_of<Reading>(reader);
  if (reader.team.first() == 0) out[reader.team.index()] = bits;
}

}  // namespace dissensus::cuda
