// NumPy's broadcasting over every axis but the last, without copying a row.
#pragma once

#include "bindings/arrays.hpp"
#include "parallel.hpp"

namespace dissensus {

class Broadcast {
 public:
  explicit Broadcast(std::span<const py::array> arrays) : arrays_(arrays) {
    dim = arrays[0].shape(arrays[0].ndim() - 1);
    for (const py::array& array : arrays) {
      const size_t axes = array.ndim() - 1;
      if (size_t(array.shape(axes)) != dim) mismatch(array, "their last axes differ");
      if (axes > shape.size()) shape.insert(shape.begin(), axes - shape.size(), 1);
      for (size_t axis = 0; axis < axes; ++axis) {
        py::ssize_t& length = shape[shape.size() - axes + axis];
        if (length == 1) length = array.shape(axis);
        if (array.shape(axis) != 1 && array.shape(axis) != length) {
          mismatch(array, "their leading axes do not broadcast");
        }
      }
    }
    if (dim == 0) refuse("shape {} has an empty last axis", shape_of(arrays[0]));

    // Axes that continue one another in every array are merged, so that runs are long.
    const size_t k = arrays.size();
    strides_.reserve(k * shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
      count *= shape[axis];
      if (shape[axis] == 1) continue;
      bool continues = !lengths_.empty();
      for (size_t i = 0; continues && i < k; ++i) {
        continues = stride(i, axis) == strides_[strides_.size() - k + i] * lengths_.back();
      }
      if (continues) {
        lengths_.back() *= shape[axis];
      } else {
        lengths_.push_back(shape[axis]);
        for (size_t i = 0; i < k; ++i) strides_.push_back(stride(i, axis));
      }
    }
  }

  // Calls body(rows, first, size) on runs that cover the batch, with the GIL dropped. `rows` has an
  // entry for each array, and `first` is the run's place in a contiguous result.
  template <class T, class Body>
  void run(double nanoseconds_per_component, size_t threads, Body body) const {
    const double cost = nanoseconds_per_component * (dim + 8) * count;
    const size_t k = arrays_.size();
    const WithoutGil unlocked(cost);
    parallel_for(count, cost, threads, [&](size_t first, size_t end) {
      std::vector<Rows<T>> rows(k);
      while (first < end) {
        for (size_t i = 0; i < k; ++i) {
          rows[i] = {static_cast<const T*>(arrays_[i].data()), lengths_.empty() ? 0 : strides_[i]};
        }
        for (size_t axis = 0, rest = first; rest; rest /= lengths_[axis++]) {
          const py::ssize_t index = rest % lengths_[axis];
          for (size_t i = 0; i < k; ++i) rows[i].data += index * strides_[axis * k + i];
        }
        const size_t inner = lengths_.empty() ? 1 : lengths_[0];
        const size_t size = std::min(end - first, inner - first % inner);
        body(rows.data(), first, size);
        first += size;
      }
    });
  }

  const Shape& lengths() const { return lengths_; }
  const Shape& strides() const { return strides_; }

  Shape shape;  // Without the last axis.
  size_t dim;
  size_t count = 1;

 private:
  [[noreturn]] void mismatch(const py::array& culprit, const char* why) const {
    py::list shapes;
    for (const py::array& array : arrays_.first(&culprit - arrays_.data())) {
      shapes.append(py::str(shape_of(array)));
    }
    refuse("shapes {} and {} do not match: {}", py::str(", ").attr("join")(shapes),
           shape_of(culprit), why);
  }

  // In elements, along an axis of the broadcast shape.
  py::ssize_t stride(size_t i, size_t axis) const {
    const py::array& array = arrays_[i];
    const py::ssize_t own = axis + (array.ndim() - 1) - shape.size();
    return own < 0 || array.shape(own) == 1 ? 0 : array.strides(own) / array.itemsize();
  }

  std::span<const py::array> arrays_;
  Shape lengths_;  // The merged axes, innermost first.
  Shape strides_;  // For each merged axis, one for each array.
};

}  // namespace dissensus
