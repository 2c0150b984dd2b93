// portable/careful.hpp on one thread, compiled once so that it is the same on every CPU. The fast
// kernels hand over the rows and the near calls that their own precision cannot settle.
#pragma once

#include "kernels/portable/numbers.hpp"

namespace dissensus {

// Each gives NaN for a zero or non-finite row.
template <class T>
struct Careful {
  static double cosine(const T* a, const T* b, size_t dim);
  static void normalize(const T* row, size_t dim, Real<T>* out);
  static void project(const T* x, const T* center, size_t dim, double min_cosine, T* out);
};

}  // namespace dissensus
