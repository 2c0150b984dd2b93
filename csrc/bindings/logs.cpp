#include <pybind11/pybind11.h>

#include "logs/json_splitter.hpp"

namespace py = pybind11;

namespace dissensus {
namespace {

py::tuple split(JsonSplitter& splitter, const py::bytes& bytes, bool last) {
  const std::string_view data = bytes;
  std::vector<JsonRecord> records;
  std::size_t used;
  {
    py::gil_scoped_release unlocked;
    used = splitter.split(data, last, records);
  }
  py::list found(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const auto& [text, line, array, index, fault] = records[i];
    found[i] = py::make_tuple(py::bytes(text), line, array, index, static_cast<int>(fault));
  }
  return py::make_tuple(found, used);
}

}  // namespace

void bind_logs(py::module_& module) {
  py::class_<JsonSplitter>(module, "JsonSplitter")
      .def(py::init<std::size_t, int, std::int64_t>(), py::arg("max_bytes"), py::arg("max_depth"),
           py::arg("first_line"))
      .def("split", &split, py::arg("data"), py::arg("last"));
}

}  // namespace dissensus
