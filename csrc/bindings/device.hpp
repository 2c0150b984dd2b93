// Hands a call whose arrays are on a GPU over to dissensus.kernels.cuda.
#pragma once

#include "bindings/arrays.hpp"

namespace dissensus {

// NumPy arrays, lists and strings never leave C++ for the answer.
inline bool on_gpu(py::handle value) {
  PyObject* object = value.ptr();
  if (Py_TYPE(object) == py::detail::npy_api::get().PyArray_Type_) return false;
  if (PyList_Check(object) || PyTuple_Check(object) || PyUnicode_Check(object)) return false;
  if (!py::hasattr(value, "__dlpack_device__") && !py::hasattr(value, "__cuda_array_interface__")) {
    return false;
  }
  return converter("on_gpu")(value).cast<bool>();
}

template <class... Arguments>
[[gnu::cold]] py::object call_gpu(const char* kernel, py::handle threads,
                                  Arguments&&... arguments) {
  thread_limit(threads);  // It has no effect there, but a mistake in it is still one.
  return py::module_::import("dissensus.kernels.cuda").attr(kernel)(arguments...);
}

}  // namespace dissensus
