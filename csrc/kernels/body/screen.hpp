// Makes the sketches of kernels/screen.hpp, and tests their bound.
#pragma once

#include "kernels/body/sums.hpp"
#include "kernels/screen.hpp"

namespace dissensus::DISSENSUS_LEVEL {

inline constexpr size_t kPanelVectors = 2;
inline constexpr size_t kPanelWidth = kPanelVectors * kLanes<float>;

inline void sketch_padded(const float* row, size_t padded, float inverse_length, Sketch& out) {
  constexpr size_t lanes = kLanes<float>;
  const size_t chunks = (padded + kChunk - 1) / kChunk;

  Floats peaks{};
  float rest = 0, longest = 0;
  for (size_t chunk = chunks; chunk-- > 0;) {
    Floats squares[4] = {}, peak[4] = {};
    for (size_t i = chunk * kChunk; i < min(padded, (chunk + 1) * kChunk); i += 4 * lanes) {
      DISSENSUS_UNROLL
      for (size_t j = 0; j < 4; ++j) {
        const Floats x = load(row + i + j * lanes);
        squares[j] += x * x;
        peak[j] = max(peak[j], (Floats)((Words)x & 0x7fffffff));
      }
    }
    const float lower = total(squares[0] + squares[1]), upper = total(squares[2] + squares[3]);
    peaks = max(peaks, max(max(peak[0], peak[1]), max(peak[2], peak[3])));
    out.rests[chunk] = __builtin_sqrtf(rest) * inverse_length;
    rest += lower + upper;
    longest = max(longest, max(lower, upper));
  }
  const float step =
      max(largest(peaks) * (1.0f / kByteLimit), __builtin_sqrtf(longest) * (1 / kHalfLimit));
  out.scale = step * inverse_length;

  // Adding 2^23 rounds to a whole number, and leaves it in the lowest bits.
  constexpr float shift = 0x1p23f + kByteLimit;
  const float units = 1 / step;
  Floats lost[4] = {};
  for (size_t chunk = 0; chunk < chunks; ++chunk) {
    ByteSums bias{};
    for (size_t i = chunk * kChunk; i < min(padded, (chunk + 1) * kChunk); i += 4 * lanes) {
      // Any order of components will do, so each byte of a lane comes from another vector.
      Words codes{};
      DISSENSUS_UNROLL
      for (size_t j = 0; j < 4; ++j) {
        const Floats x = load(row + i + j * lanes) * units;
        const Floats shifted = x + shift, error = x - (shifted - shift);
        codes |= j ? (Words)shifted << 8 * j : (Words)shifted & 255;
        lost[j] += error * error;
      }
      codes = (Words)((Bytes)codes - kByteLimit);
      write(out.codes + i / 4, codes);
      bias = add_byte_products(bias, (Words)splat<Bytes>(kByteLimit), codes);
    }
    const auto add = [](Words a, Words b) { return (Words)((ByteSums)a + (ByteSums)b); };
    out.starts[chunk] = fold_lanes((Words)-bias, add)[0];
  }
  out.error = __builtin_sqrtf(total((lost[0] + lost[1]) + (lost[2] + lost[3]))) * out.scale;
}

// `scratch` holds the padded dimension, and is zero beyond `dim`.
template <class T>
void sketch(const T* row, size_t dim, Real<T> inverse_length, float* scratch, Sketch& out) {
  const size_t padded = (dim + kSketchPad - 1) / kSketchPad * kSketchPad;
  if constexpr (std::is_same_v<T, float>) {
    if (dim == padded) return sketch_padded(row, padded, inverse_length, out);
  }
  if constexpr (std::is_same_v<T, double>) {
    for (size_t i = 0; i < dim; ++i) scratch[i] = row[i] * inverse_length;
  } else {
    map_along(dim, scratch, [=](auto at) { return at(row) * inverse_length; });
  }
  sketch_padded(scratch, padded, 1, out);
}

// Adds one chunk's byte products, for each query of a tile and each leader of a panel.
DISSENSUS_INLINE void add_chunk(const Sketch* queries, const std::uint32_t* leader_codes,
                                size_t chunk, size_t codes,
                                Floats (&products)[kScreenTile][kPanelVectors]) {
  ByteSums sums[kScreenTile][kPanelVectors];
  DISSENSUS_UNROLL
  for (size_t q = 0; q < kScreenTile; ++q) {
    for (ByteSums& sum : sums[q]) sum = (ByteSums)splat<Words>(queries[q].starts[chunk]);
  }
  const size_t end = min(codes, (chunk + 1) * kChunk / 4);
  size_t i = chunk * kChunk / 4;
  do {
    Words leaders[kPanelVectors];
    for (size_t v = 0; v < kPanelVectors; ++v) {
      leaders[v] = read<Words>(leader_codes + i * kPanelWidth + v * kLanes<float>);
    }
    DISSENSUS_UNROLL
    for (size_t q = 0; q < kScreenTile; ++q) {
      const Words query = splat<Words>(queries[q].codes[i]);
      for (size_t v = 0; v < kPanelVectors; ++v) {
        sums[q][v] = in_register(add_byte_products(sums[q][v], leaders[v], query));
      }
    }
  } while (++i < end);
  DISSENSUS_UNROLL
  for (size_t q = 0; q < kScreenTile; ++q) {
    for (size_t v = 0; v < kPanelVectors; ++v) {
      products[q][v] = (chunk ? products[q][v] : Floats{}) + byte_products(sums[q][v]);
    }
  }
}

inline size_t screen(const Sketch* queries, const float* bars, const Panels& panels, size_t first,
                     size_t last, std::uint32_t* survivors) {
  float floors[kScreenTile], worst_error = 0;
  for (size_t q = 0; q < kScreenTile; ++q) {
    floors[q] = bars[q] - queries[q].error;
    worst_error = max(worst_error, queries[q].error);
  }

  for (size_t panel = first; panel < last; ++panel) {
    const std::uint32_t* cells = panels.cells + panel * panels.rows() * kPanelWidth;
    const auto row = [=](size_t index, size_t v) DISSENSUS_INLINE_LAMBDA {
      return read<Floats>(cells + index * kPanelWidth + v * kLanes<float>);
    };
    Floats products[kScreenTile][kPanelVectors];
    const auto may_win = [&](size_t q, size_t v, size_t chunk) DISSENSUS_INLINE_LAMBDA {
      return row(Panels::kErrors, v) * (1 + worst_error) +
                 row(Panels::kRests + chunk, v) * queries[q].rests[chunk] +
                 products[q][v] * queries[q].scale * row(Panels::kScales, v) >=
             floors[q];
    };

    for (size_t chunk = 0;; ++chunk) {
      add_chunk(queries, cells + panels.first_code() * kPanelWidth, chunk, panels.codes, products);
      Vec<std::int32_t> alive{};
      DISSENSUS_UNROLL
      for (size_t q = 0; q < kScreenTile; ++q) {
        for (size_t v = 0; v < kPanelVectors; ++v) alive -= may_win(q, v, chunk);
      }
      if (!lane_bits(alive != 0)) break;
      // The last few are most likely matches, whose cosines will be taken anyway.
      if (chunk + 1 < panels.chunks && total(alive) > 4) continue;

      for (size_t q = 0; q < kScreenTile; ++q) {
        survivors[q] = 0;
        for (size_t v = 0; v < kPanelVectors; ++v) {
          survivors[q] |= lane_bits(may_win(q, v, chunk)) << v * kLanes<float>;
        }
      }
      return panel;
    }
  }
  return last;
}

}  // namespace dissensus::DISSENSUS_LEVEL
