// The nearest direction inside a cone, with the length kept.
#pragma once

#include "kernels/body/cosine.hpp"

namespace dissensus::DISSENSUS_LEVEL {

template <class T>
void project(Rows<T> x, Rows<T> center, size_t count, size_t dim, double min_cosine,
             bool beyond_cache, T* out) {
  using R = Real<T>;
  using V = Vec<R>;
  const R rim_cosine = min_cosine;
  const R rim_sine = __builtin_sqrt((1 - min_cosine) * (1 + min_cosine));
  const PairProducts<T> products(x, center, count, dim);
  const bool streaming = beyond_cache && can_stream(out, dim);

  for (size_t first = 0; first < count; first += kLanes<R>) {
    const size_t size = min(kLanes<R>, count - first);
    auto sums = products(first, size);
    const V xx = sums[0], cc = sums[2];
    const V cosines = clip_cosine(sums[1] / sqrt(xx * cc));
    const V sines = sqrt((1 - cosines) * (1 + cosines));
    const auto inside = cosines >= rim_cosine;
    // Near the axis the sine is mostly rounding error.
    const auto safe = in_range(xx) & in_range(cc) & (inside | (sines > R(0.25)));

    // The answer lies in the plane of x and the centre, so it is a weighted sum of the two.
    const V x_weights = inside ? splat<V>(1) : rim_sine / sines;
    const V center_weights = inside ? V{} : (rim_cosine - x_weights * cosines) * sqrt(xx / cc);
    for (size_t i = 0; i < size; ++i, out += dim) {
      const T *row = x[first + i], *axis = center[first + i];
      const auto turned = [=, a = x_weights[i], b = center_weights[i]](auto at) {
        return a * at(row) + b * at(axis);
      };
      // Fetching the next group now keeps reads going while this one is written.
      const T* later = x[min(count - 1, first + i + kLanes<R>)];
      if (!safe[i]) {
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
