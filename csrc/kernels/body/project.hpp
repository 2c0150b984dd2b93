// The nearest direction inside a cone, with the length kept.
#pragma once

#include "kernels/body/cosine.hpp"

namespace dissensus::DISSENSUS_LEVEL {

template <class T>
void project(Rows<T> x, Rows<T> center, size_t count, size_t dim, double min_cosine,
             bool beyond_cache, T* out) {
  using R = Real<T>;
  const R rim_cosine = min_cosine;
  const R rim_sine = sine_from(min_cosine);
  const PairProducts<T> products(x, center, count, dim);
  const bool streaming = beyond_cache && can_stream(out, dim);

  for (size_t first = 0; first < count; first += kLanes<R>) {
    const size_t size = min(kLanes<R>, count - first);
    auto sums = products(first, size);
    const Turn<Vec<R>> turn(sums[0], sums[1], sums[2], rim_cosine, rim_sine);
    for (size_t i = 0; i < size; ++i, out += dim) {
      const T *row = x[first + i], *axis = center[first + i];
      const auto turned = [=, a = turn.x_weight[i], b = turn.center_weight[i]](auto at) {
        return a * at(row) + b * at(axis);
      };
      // Fetching the next group now keeps reads going while this one is written.
      const T* later = x[min(count - 1, first + i + kLanes<R>)];
      if (!turn.safe[i]) {
        Careful<T>::project(row, axis, dim, min_cosine, out);
      } else if (streaming) {
        for (size_t j = 0; j < dim; j += kLanes<R>) {
          __builtin_prefetch(later + j);
          stream(out + j, turned(At{j}));
        }
      } else {
        map_along(dim, out, [=](auto at) {
          prefetch(later, at);
          return turned(at);
        });
      }
    }
  }
  if (streaming) finish_streams();
}

}  // namespace dissensus::DISSENSUS_LEVEL
