#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "kernels/kernels.hpp"
#include "parallel.hpp"

namespace py = pybind11;

namespace dissensus {
void bind_claims(py::module_& module);
void bind_codebook(py::module_& module);
void bind_device(py::module_& module);
void bind_encode(py::module_& module);
void bind_logs(py::module_& module);
void bind_matrix(py::module_& module);
void bind_monitor(py::module_& module);
void bind_symbols(py::module_& module);
void bind_synthesis(py::module_& module);
void bind_vectors(py::module_& module);
}  // namespace dissensus

PYBIND11_MODULE(_core, module) {
  using namespace dissensus;
  module.doc() = "The native core of dissensus. Private: call it through the package.";

  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::invalid_argument& error) {
      py::set_error(py::module_::import("dissensus.errors").attr("InputError"), error.what());
    }
  });

  module.def("available_threads", available_threads);
  module.def("level", [] { return kernels().level; });
  module.def("supported_levels", supported_levels);
  module.def("use_level", use_level);

  bind_claims(module);
  bind_codebook(module);
  bind_device(module);
  bind_encode(module);
  bind_logs(module);
  bind_matrix(module);
  bind_monitor(module);
  bind_symbols(module);
  bind_synthesis(module);
  bind_vectors(module);
}
