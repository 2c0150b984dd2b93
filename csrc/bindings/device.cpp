// The CPU path's checks and broadcasting, for arrays on a GPU.
#include <pybind11/stl.h>

#include "bindings/broadcast.hpp"
#include "bindings/shapes.hpp"
#include "kernels/lz76.hpp"

namespace dissensus {
namespace {

// A NumPy array with a CuPy array's address and layout. Reading it would crash, so it must never
// reach Python code.
py::array outline(py::handle array) {
  const auto address = array.attr("data").attr("ptr").cast<std::uintptr_t>();
  return py::array(array.attr("dtype").cast<py::dtype>(), array.attr("shape").cast<Shape>(),
                   array.attr("strides").cast<Shape>(), reinterpret_cast<void*>(address), array);
}

std::vector<py::array> outlines(const py::sequence& arrays) {
  std::vector<py::array> result;
  for (const py::handle array : arrays) result.push_back(outline(array));
  return result;
}

}  // namespace

void bind_device(py::module_& module) {
  module.attr("MAX_MASK_WINDOW") = kMaxMaskWindow;
  module.def("broadcast", [](const py::sequence& values) {
    const auto arrays = outlines(values);
    const Broadcast batch(arrays);
    return py::make_tuple(batch.shape, batch.lengths(), batch.strides());
  });
  module.def("takes_result", [](py::handle out, const py::dtype& dtype, const Shape& shape,
                                const py::sequence& inputs) {
    return takes_result(outline(out), dtype, shape, outlines(inputs));
  });
  module.def("check_matrices",
             [](py::handle a, py::handle b) { check_matrices(outline(a), outline(b)); });
  module.def("check_sessions", [](py::handle vectors, py::handle offsets) {
    check_sessions(outline(vectors), offsets);
  });
  module.def("check_sequences", [](py::handle symbols, py::handle offsets) {
    check_sequences(outline(symbols), offsets);
  });
  module.def("check_window", check_window);
}

}  // namespace dissensus
