#include <pybind11/pybind11.h>

#include "parallel.hpp"

namespace dissensus {
void bind_logs(pybind11::module_& module);
}

PYBIND11_MODULE(_core, module) {
  module.doc() = "The native core of dissensus. Private: call it through the package.";
  module.def("available_threads", &dissensus::available_threads);
  dissensus::bind_logs(module);
}
