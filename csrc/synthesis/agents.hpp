// The built-in agents of the synthesis loop. Every vector that they take or give has length 1.
//
// Each answers `count` rows, and gives each answer's cosine with its proposal. Each step is a pass
// of its own, so that no row waits for the root and the division of the one before it.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/careful.hpp"

namespace dissensus::synthesis {

inline constexpr double kTilt = 0.3;

// `Dim` is size_t, or a constant that lets the loops unroll.
template <class Dim>
double dot(const double* a, const double* b, Dim dim) {
  double sum = 0;
  for (size_t j = 0; j < dim; ++j) sum += a[j] * b[j];
  return sum;
}

// The point of the cone nearest to the opposer's aim: away from the proposal, tilted by its soul.
template <class Dim>
void oppose(const double* proposals, size_t count, Dim dim, const double* center,
            const double* soul, double cone, double* __restrict out, double* __restrict cosines) {
  std::vector<double> along(count), toward_soul(count), own(count), central(count);
  const double soul_along = dot(soul, center, dim), rim = std::sqrt(1 - cone * cone);
  for (size_t i = 0; i < count; ++i) {
    along[i] = kTilt * soul_along - dot(proposals + i * dim, center, dim);
    toward_soul[i] = kTilt * dot(proposals + i * dim, soul, dim);
  }
  const auto square = [&](size_t i) { return 1 + kTilt * kTilt - 2 * toward_soul[i]; };
  for (size_t i = 0; i < count; ++i) {
    const bool inside = along[i] * std::abs(along[i]) >= cone * std::abs(cone) * square(i);
    own[i] = (inside ? 1 : rim) / std::sqrt(square(i) - (inside ? 0 : along[i] * along[i]));
    central[i] = inside ? 0 : cone - own[i] * along[i];
  }
  for (size_t i = 0; i < count; ++i, proposals += dim, out += dim) {
    const auto aim = [=](size_t j) { return kTilt * soul[j] - proposals[j]; };
    if (own[i] < 1e3) {
      for (size_t j = 0; j < dim; ++j) out[j] = own[i] * aim(j) + central[i] * center[j];
      cosines[i] = own[i] * (toward_soul[i] - 1) + central[i] * (kTilt * soul_along - along[i]);
    } else {  // So near the axis, what lies across it is mostly rounding error.
      std::vector<double> unit(dim);
      for (size_t j = 0; j < dim; ++j) unit[j] = aim(j) / std::sqrt(square(i));
      Careful<double>::project(unit.data(), center, dim, cone, out);
      cosines[i] = dot(proposals, out, dim);
    }
  }
}

// Close to both sides, and drawn to the centre by `pull`.
template <class Dim>
void synthesize(const double* proposals, const double* oppositions, size_t count, Dim dim,
                const double* center, double pull, double* __restrict out,
                double* __restrict cosines) {
  for (size_t at = 0; at < count * dim; at += dim) {
    for (size_t j = 0; j < dim; ++j) {
      out[at + j] = proposals[at + j] + oppositions[at + j] + pull * center[j];
    }
  }
  std::vector<double> scales(count);
  for (size_t i = 0; i < count; ++i) {
    scales[i] = dot(out + i * dim, out + i * dim, dim);
    cosines[i] = dot(out + i * dim, proposals + i * dim, dim);
  }
  for (size_t i = 0; i < count; ++i) cosines[i] *= scales[i] = 1 / std::sqrt(scales[i]);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < dim; ++j) out[i * dim + j] *= scales[i];
  }
}

}  // namespace dissensus::synthesis
