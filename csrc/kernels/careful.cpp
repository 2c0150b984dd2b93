#include "kernels/careful.hpp"

#include "kernels/portable/careful.hpp"

namespace dissensus {

template <class T>
double Careful<T>::cosine(const T* a, const T* b, size_t dim) {
  return careful::cosine(careful::Alone{}, a, b, dim);
}

template <class T>
void Careful<T>::normalize(const T* row, size_t dim, Real<T>* out) {
  careful::normalize(careful::Alone{}, row, dim, out);
}

template <class T>
void Careful<T>::project(const T* row, const T* center, size_t dim, double min_cosine, T* out) {
  careful::project(careful::Alone{}, row, center, dim, min_cosine, out);
}

template struct Careful<Half>;
template struct Careful<float>;
template struct Careful<double>;

}  // namespace dissensus
