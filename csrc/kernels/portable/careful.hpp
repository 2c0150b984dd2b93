// Float64 arithmetic that is safe at any magnitude. A zero or non-finite row gives NaN.
//
// A team of threads shares the work on a row. `Alone` adds in one fixed order, and so gives the
// same bits on every CPU and GPU. The loops are rarely run, and unrolled they take NVRTC seconds.
#pragma once

#include "kernels/portable/numbers.hpp"

namespace dissensus::careful {

struct Alone {
  // Each thread of a team takes the components `first()`, `first() + width()`, ...
  size_t first() const { return 0; }
  size_t width() const { return 1; }

  // Combines a value from each thread, and gives the outcome to all.
  template <class Fold>
  double fold(double value, Fold) const {
    return value;
  }
};

inline double magnitude(double x) { return x < 0 ? -x : x; }

// The largest of value(i), NaN aside.
template <class Team, class Value>
double largest(Team team, size_t dim, Value value) {
  const auto larger = [](double a, double b) { return b > a ? b : a; };
  double most = -kInfinity;
  DISSENSUS_ROLLED
  for (size_t i = team.first(); i < dim; i += team.width()) most = larger(most, value(i));
  return team.fold(most, larger);
}

template <class Team, class A, class B>
double dot(Team team, const A& a, const B& b, size_t dim) {
  double sum = 0;
  DISSENSUS_ROLLED
  for (size_t i = team.first(); i < dim; i += team.width()) sum += a(i) * b(i);
  return team.fold(sum, [](double x, double y) { return x + y; });
}

template <class Team, class T, class Value>
void fill(Team team, T* out, size_t dim, Value value) {
  DISSENSUS_ROLLED
  for (size_t i = team.first(); i < dim; i += team.width()) out[i] = from_double<T>(value(i));
}

// A row times the power of two that brings its largest component near 1. That is exact.
template <class T>
struct Scaled {
  const T* row;
  double scale = kNan;

  template <class Team>
  Scaled(Team team, const T* values, size_t dim) : row(values) {
    const double top =
        largest(team, dim, [=](size_t i) { return magnitude(to_double(values[i])); });
    if (top > 0 && top < kInfinity) {
      const long long exponent = (__builtin_bit_cast(long long, top) >> 52) - 1023;
      const long long bounded = exponent < -1000 ? -1000 : exponent > 1000 ? 1000 : exponent;
      scale = __builtin_bit_cast(double, (1023 - bounded) << 52);
    }
  }

  double operator()(size_t i) const { return to_double(row[i]) * scale; }
};

// The part of `x` at right angles to the unit vector `axis`. One subtraction leaves mostly
// rounding error when the two are nearly parallel; the second removes it.
template <class Team, class X, class Axis>
auto rejection(Team team, X x, Axis axis, size_t dim) {
  const double along = dot(team, x, axis, dim);
  const auto once = [=](size_t i) { return x(i) - along * axis(i); };
  return [=, left = dot(team, once, axis, dim)](size_t i) { return once(i) - left * axis(i); };
}

template <class Team, class T>
double cosine(Team team, const T* a, const T* b, size_t dim) {
  const Scaled<T> x(team, a, dim), y(team, b, dim);
  if (!(x.scale + y.scale > 0)) return kNan;
  const double xx = dot(team, x, x, dim), yy = dot(team, y, y, dim);
  const double ratio = dot(team, x, y, dim) / root(xx * yy);
  return ratio < -1 ? -1 : ratio > 1 ? 1 : ratio;
}

template <class Team, class T>
void normalize(Team team, const T* row, size_t dim, Real<T>* out) {
  const Scaled<T> x(team, row, dim);
  fill(team, out, dim,
       [=, length = root(dot(team, x, x, dim))](size_t i) { return x(i) / length; });
}

template <class Team, class T>
void project(Team team, const T* row, const T* center, size_t dim, double min_cosine, T* out) {
  const double similarity = cosine(team, row, center, dim);
  if (similarity != similarity) return fill(team, out, dim, [](size_t) { return kNan; });
  if (similarity >= min_cosine) {
    return fill(team, out, dim, [=](size_t i) { return to_double(row[i]); });
  }

  const Scaled<T> x(team, row, dim), c(team, center, dim);
  const double length = root(dot(team, x, x, dim));
  const auto axis = [c, norm = root(dot(team, c, c, dim))](size_t i) { return c(i) / norm; };
  const auto write = [&](double along, const auto& aside, double across) {
    fill(team, out, dim,
         [&](size_t i) { return (along * axis(i) + across * aside(i)) * length / x.scale; });
  };
  if (dim == 1) return write(1, axis, 0);

  const double sine = sine_from(min_cosine);
  const auto aside = rejection(team, x, axis, dim);
  const double width = root(dot(team, aside, aside, dim));
  if (width > length * 2 * kEpsilon<Real<T>>) return write(min_cosine, aside, sine / width);

  // Opposite the centre, the whole rim is equally near. Lean to the centre's weakest coordinate.
  const double least = -largest(team, dim, [=](size_t i) { return -magnitude(c(i)); });
  const size_t weakest = -largest(
      team, dim, [=](size_t i) { return magnitude(c(i)) == least ? -double(i) : -kInfinity; });
  const auto lean = rejection(team, [=](size_t i) { return i == weakest ? 1.0 : 0.0; }, axis, dim);
  write(min_cosine, lean, sine / root(dot(team, lean, lean, dim)));
}

}  // namespace dissensus::careful
