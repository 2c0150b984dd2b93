// What every binding does: view the arrays, allocate the result, drop the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/portable/numbers.hpp"

namespace dissensus {

namespace py = pybind11;

using Shape = std::vector<py::ssize_t>;

// std::invalid_argument reaches Python as InputError.
template <class... Arguments>
[[noreturn]] void refuse(const char* format, Arguments&&... arguments) {
  throw std::invalid_argument(std::string(py::str(format).format(arguments...)));
}

inline py::object shape_of(const py::array& array) { return array.attr("shape"); }

// A function of dissensus.kernels.arrays.
py::object converter(const char* name);

// The `threads=` argument, as parallel_for takes it.
size_t thread_limit(py::handle threads);

// A cosine threshold, which must lie within [-1, 1].
double cosine_argument(const char* name, py::handle value);

// The values as arrays of one float type with contiguous rows. Arrays that are so already never
// leave C++. `names` has a name for each value, or none if they are numbered positions.
std::vector<py::array> float_arrays(std::span<const py::handle> values,
                                    std::initializer_list<const char*> names);

inline py::array float_array(py::handle value, const char* name) {
  return float_arrays({&value, 1}, {name})[0];
}

// The value as a contiguous array of integers.
py::array symbol_array(py::handle value);

// The bounds of the sessions among `count` rows, checked and copied.
std::vector<size_t> session_offsets(py::handle offsets, size_t count);

// The bounds of `sessions` sessions of one length.
std::vector<size_t> even_offsets(size_t sessions, size_t length);

// Calls `body` with a value of the float array's element type.
template <class Body>
auto with_float_type(const py::array& array, Body body) {
  if (array.itemsize() == 2) return body(Half{});
  if (array.itemsize() == 4) return body(float{});
  return body(double{});
}

template <class T>
py::dtype dtype_of() {
  if constexpr (std::is_same_v<T, Half>) {
    return py::dtype("e");
  } else {
    return py::dtype::of<T>();
  }
}

// The rows of a two-dimensional float array.
template <class T>
Rows<T> rows_of(const py::array& array) {
  return {static_cast<const T*>(array.data()), array.strides(0) / py::ssize_t{sizeof(T)}};
}

// Refuses an `out` that cannot hold the result, and says whether a kernel may write straight to it.
bool takes_result(const py::array& out, const py::dtype& dtype, const Shape& shape,
                  std::span<const py::array> inputs);

// Where a result goes. That is the caller's `out` if it is contiguous and overlaps no input, and
// otherwise a new array, which `finish` copies to `out` if there is one.
class Output {
 public:
  Output(py::handle out, const py::dtype& dtype, const Shape& shape,
         std::span<const py::array> inputs);

  template <class T>
  T* data() {
    return static_cast<T*>(array_.mutable_data());
  }
  const py::array& array() const { return array_; }

  // A result with no axes becomes a Python number.
  py::object finish();

 private:
  py::handle out_;
  py::array array_;
};

// Drops the GIL for a job of this cost, unless taking it back could outlast the job.
class WithoutGil {
 public:
  explicit WithoutGil(double nanoseconds) {
    if (nanoseconds > 5e3) released_.emplace();
  }

 private:
  std::optional<py::gil_scoped_release> released_;
};

}  // namespace dissensus
