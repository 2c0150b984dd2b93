#include "bindings/arrays.hpp"

#include <algorithm>
#include <cmath>

#include "bindings/device.hpp"

namespace dissensus {
namespace {

constexpr int kContiguous = py::array::c_style | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_};

// Subclasses are left to Python: a masked array, for one, means more than its buffer says.
bool is_plain_floats(py::handle value, int type_number) {
  if (Py_TYPE(value.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
  const auto array = py::reinterpret_borrow<py::array>(value);
  const py::dtype dtype = array.dtype();
  return dtype.num() == type_number && dtype.byteorder() == '=' && array.ndim() > 0 &&
         (array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) &&
         array.strides(array.ndim() - 1) == array.itemsize();
}

bool overlap(const py::array& a, const py::array& b) {
  const auto extent = [](const py::array& array) {
    auto low = reinterpret_cast<std::intptr_t>(array.data()), high = low + array.itemsize();
    for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
      (array.strides(axis) < 0 ? low : high) += array.strides(axis) * (array.shape(axis) - 1);
    }
    return std::pair(low, high);
  };
  const auto x = extent(a), y = extent(b);
  return x.first < y.second && y.first < x.second;
}

py::array destination(py::handle out, const py::dtype& dtype, const Shape& shape,
                      std::span<const py::array> inputs) {
  if (out.is_none()) return py::array(dtype, shape);
  if (!py::isinstance<py::array>(out)) {
    if (on_gpu(out)) refuse("out is on a GPU, but the input is on the CPU");
    refuse("out must be a NumPy array, not {}", py::type::of(out).attr("__name__"));
  }
  const auto array = py::reinterpret_borrow<py::array>(out);
  return takes_result(array, dtype, shape, inputs) ? array : py::array(dtype, shape);
}

}  // namespace

py::object converter(const char* name) {
  // Importing it on each call would cost more than converting a short list.
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<py::object> arrays;
  const auto load = [] { return py::module_::import("dissensus.kernels.arrays"); };
  return arrays.call_once_and_store_result(load).get_stored().attr(name);
}

bool takes_result(const py::array& out, const py::dtype& dtype, const Shape& shape,
                  std::span<const py::array> inputs) {
  if (!std::equal(shape.begin(), shape.end(), out.shape(), out.shape() + out.ndim())) {
    py::list wanted;
    for (const py::ssize_t length : shape) wanted.append(length);
    refuse("out has shape {}, but the result has shape {}", shape_of(out), py::tuple(wanted));
  }
  if (!out.dtype().equal(dtype)) {
    refuse("out has dtype {}, but the result has dtype {}", out.dtype(), dtype);
  }
  if (!out.writeable()) refuse("out is read-only");
  return (out.flags() & kContiguous) == kContiguous &&
         std::ranges::none_of(inputs, [&](auto& in) { return overlap(out, in); });
}

size_t thread_limit(py::handle threads) {
  if (threads.is_none()) return 0;
  const py::ssize_t limit = PyIndex_Check(threads.ptr()) ? PyNumber_AsSsize_t(threads.ptr(), 0) : 0;
  if (limit < 1) {
    PyErr_Clear();
    refuse("threads must be a positive integer or None, not {!r}", threads);
  }
  return limit;
}

double cosine_argument(const char* name, py::handle value) {
  const double cosine = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() || !(std::abs(cosine) <= 1)) {
    PyErr_Clear();
    refuse("{} must be a cosine from -1 to 1, not {!r}", name, value);
  }
  return cosine;
}

std::vector<py::array> float_arrays(std::span<const py::handle> values,
                                    std::initializer_list<const char*> names) {
  std::vector<py::array> arrays;
  arrays.reserve(values.size());
  constexpr int kFloat32 = 11, kFloat64 = 12, kFloat16 = 23;  // NumPy's type numbers.
  for (const int type : {kFloat32, kFloat64, kFloat16}) {
    if (std::ranges::all_of(values, [=](py::handle v) { return is_plain_floats(v, type); })) {
      for (py::handle value : values) arrays.push_back(py::reinterpret_borrow<py::array>(value));
      return arrays;
    }
  }
  py::dict named;
  for (size_t i = 0; i < values.size(); ++i) {
    named[names.size() ? py::str(names.begin()[i]) : py::str("position {}").format(i)] = values[i];
  }
  for (py::handle array : converter("as_floats")(named)) arrays.push_back(array.cast<py::array>());
  return arrays;
}

py::array symbol_array(py::handle value) {
  if (Py_TYPE(value.ptr()) == py::detail::npy_api::get().PyArray_Type_) {
    const auto array = py::reinterpret_borrow<py::array>(value);
    const char kind = array.dtype().kind();
    const bool plain = array.ndim() > 0 && (array.flags() & kContiguous) == kContiguous;
    if (plain && (kind == 'i' || kind == 'u')) return array;
  }
  return converter("as_symbols")(value);
}

std::vector<size_t> session_offsets(py::handle offsets, size_t count) {
  const py::array_t<std::int64_t> checked = converter("as_offsets")(offsets, count);
  return {checked.data(), checked.data() + checked.size()};
}

std::vector<size_t> even_offsets(size_t sessions, size_t length) {
  std::vector<size_t> offsets(length ? sessions + 1 : 1);
  for (size_t s = 0; s < offsets.size(); ++s) offsets[s] = s * length;
  return offsets;
}

Output::Output(py::handle out, const py::dtype& dtype, const Shape& shape,
               std::span<const py::array> inputs)
    : out_(out), array_(destination(out, dtype, shape, inputs)) {}

py::object Output::finish() {
  if (out_.is_none()) {
    if (array_.ndim()) return array_;
    if (array_.dtype().kind() == 'i') return py::int_(*data<std::int32_t>());
    return py::float_(array_.itemsize() == 4 ? *data<float>() : *data<double>());
  }
  if (!out_.is(array_)) out_[py::ellipsis()] = array_;
  return py::reinterpret_borrow<py::object>(out_);
}

}  // namespace dissensus
