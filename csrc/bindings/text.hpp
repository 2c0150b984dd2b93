#pragma once

#include <pybind11/pybind11.h>

#include "text/text.hpp"

namespace dissensus {

// A view of a `str`, which may be read without the GIL for as long as the string lives.
inline Text text_of(pybind11::handle string) {
  PyObject* object = string.ptr();
#if PY_VERSION_HEX < 0x030c0000
  if (PyUnicode_READY(object) != 0) throw pybind11::error_already_set();
#endif
  return {PyUnicode_DATA(object), static_cast<std::size_t>(PyUnicode_GET_LENGTH(object)),
          static_cast<std::size_t>(PyUnicode_KIND(object))};
}

}  // namespace dissensus
