#include "kernels/careful.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dissensus {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A row times the power of two that brings its largest component near 1. That is exact.
template <class T>
struct Scaled {
  const T* row;
  double scale = kNan;

  Scaled(const T* values, size_t dim) : row(values) {
    double largest = 0;
    for (size_t i = 0; i < dim; ++i) largest = std::max<double>(largest, std::abs(to_real(row[i])));
    if (largest > 0 && std::isfinite(largest)) {
      scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
    }
  }

  double operator()(size_t i) const { return to_real(row[i]) * scale; }
};

template <class A, class B>
double dot(const A& a, const B& b, size_t dim) {
  double sum = 0;
  for (size_t i = 0; i < dim; ++i) sum += a(i) * b(i);
  return sum;
}

// The part of `x` at right angles to the unit vector `axis`. One subtraction leaves mostly
// rounding error when the two are nearly parallel; the second removes it.
template <class X, class Axis>
auto rejection(X x, Axis axis, size_t dim) {
  const auto once = [=, along = dot(x, axis, dim)](size_t i) { return x(i) - along * axis(i); };
  return [=, along = dot(once, axis, dim)](size_t i) { return once(i) - along * axis(i); };
}

}  // namespace

template <class T>
double Careful<T>::cosine(const T* a, const T* b, size_t dim) {
  const Scaled x(a, dim), y(b, dim);
  if (std::isnan(x.scale + y.scale)) return kNan;
  return std::clamp(dot(x, y, dim) / std::sqrt(dot(x, x, dim) * dot(y, y, dim)), -1.0, 1.0);
}

template <class T>
void Careful<T>::normalize(const T* row, size_t dim, Real<T>* out) {
  const Scaled x(row, dim);
  const double length = std::sqrt(dot(x, x, dim));
  for (size_t i = 0; i < dim; ++i) out[i] = x(i) / length;
}

template <class T>
void Careful<T>::project(const T* row, const T* center, size_t dim, double min_cosine, T* out) {
  const double similarity = cosine(row, center, dim);
  if (std::isnan(similarity)) return void(std::fill_n(out, dim, from_real<T>(kNan)));
  if (similarity >= min_cosine) return void(std::copy_n(row, dim, out));

  const Scaled x(row, dim), c(center, dim);
  const double length = std::sqrt(dot(x, x, dim));
  const auto axis = [c, norm = std::sqrt(dot(c, c, dim))](size_t i) { return c(i) / norm; };
  const auto write = [&](double along, const auto& aside, double across) {
    for (size_t i = 0; i < dim; ++i) {
      out[i] = from_real<T>((along * axis(i) + across * aside(i)) * length / x.scale);
    }
  };
  if (dim == 1) return write(1, axis, 0);

  const double sine = std::sqrt((1 - min_cosine) * (1 + min_cosine));
  const auto aside = rejection(x, axis, dim);
  const double width = std::sqrt(dot(aside, aside, dim));
  if (width > length * 2 * std::numeric_limits<Real<T>>::epsilon()) {
    return write(min_cosine, aside, sine / width);
  }

  // Opposite the centre, the whole rim is equally near. Lean to the centre's weakest coordinate.
  size_t weakest = 0;
  for (size_t i = 1; i < dim; ++i) {
    if (std::abs(c(i)) < std::abs(c(weakest))) weakest = i;
  }
  const auto lean = rejection([weakest](size_t i) { return i == weakest ? 1.0 : 0.0; }, axis, dim);
  write(min_cosine, lean, sine / std::sqrt(dot(lean, lean, dim)));
}

template struct Careful<Half>;
template struct Careful<float>;
template struct Careful<double>;

}  // namespace dissensus
