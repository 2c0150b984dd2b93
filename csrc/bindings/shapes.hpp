// The shapes that each kernel takes, on a CPU or a GPU. broadcast.hpp has those of the row kernels.
#pragma once

#include "bindings/arrays.hpp"

namespace dissensus {

inline void check_matrices(const py::array& a, const py::array& b) {
  if (a.ndim() != 2 || b.ndim() != 2 || a.shape(1) != b.shape(1) || a.shape(1) == 0) {
    refuse("cosine_matrix needs shapes (n, d) and (m, d) with d > 0, not {} and {}", shape_of(a),
           shape_of(b));
  }
}

inline void check_sessions(const py::array& vectors, py::handle offsets) {
  if (vectors.ndim() < 2 || vectors.ndim() > 3 || vectors.shape(vectors.ndim() - 1) == 0) {
    refuse("vectors must have shape (n, d) or (sessions, n, d) with d > 0, not {}",
           shape_of(vectors));
  }
  if (!offsets.is_none() && vectors.ndim() == 3) {
    refuse("offsets need vectors of shape (n, d), not {}", shape_of(vectors));
  }
}

inline void check_sequences(const py::array& symbols, py::handle offsets) {
  if (!offsets.is_none() && symbols.ndim() != 1) {
    refuse("offsets need flat symbols, not shape {}", shape_of(symbols));
  }
}

}  // namespace dissensus
