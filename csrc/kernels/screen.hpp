// Byte sketches of unit vectors, which give a cheap upper bound on their cosine.
//
// After any number of chunks of components,
//
//   cosine <= (scaled product of the bytes so far) + (product of the lengths of what is left)
//             + error of the query + (1 + error of the query) * error of the leader,
//
// where an error is the length of what rounding to bytes lost. Unrelated vectors are ruled out
// after a few chunks, and similar ones by the whole product. The bound always holds, so screening
// changes no symbol.
#pragma once

#include <cstdint>

#include "kernels/portable/numbers.hpp"

namespace dissensus {

inline constexpr size_t kChunk = 128;     // Components between two tests of the bound.
inline constexpr size_t kSketchPad = 64;  // Sketches are padded to a multiple of this.
inline constexpr size_t kScreenTile = 6;  // Queries screened together.

// Limits on a byte and on the length of half a chunk. They let a pair of byte products, and the
// product of two halves after rounding, fit in 16 bits.
inline constexpr int kByteLimit = 90;
inline constexpr float kHalfLimit = 176;

// One vector's sketch. Its owner provides the arrays.
struct Sketch {
  std::uint32_t* codes;   // Four signed bytes each.
  float* rests;           // For each chunk, the length of the vector beyond it.
  std::uint32_t* starts;  // For each chunk, what cancels the bias of the leaders' bytes.
  float scale;            // What one unit of a byte is worth.
  float error;
};

// The leaders' sketches, interleaved so that each lane of a vector holds another leader. A panel
// has `Kernels::panel_width` leaders, and these rows of that many 32-bit cells: scales, errors, the
// rests of each chunk, then the codes, with kByteLimit added to each byte to make it unsigned.
struct Panels {
  const std::uint32_t* cells;
  size_t codes;
  size_t chunks;

  static constexpr size_t kScales = 0, kErrors = 1, kRests = 2;
  DISSENSUS_INLINE size_t first_code() const { return kRests + chunks; }
  DISSENSUS_INLINE size_t rows() const { return first_code() + codes; }
};

}  // namespace dissensus
