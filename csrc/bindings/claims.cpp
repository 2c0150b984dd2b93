#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "claims/markers.hpp"
#include "claims/tally.hpp"
#include "parallel.hpp"

namespace py = pybind11;

namespace dissensus {
namespace {

using namespace claims;

constexpr double kTallyNanosecondsPerByte = 30;

// `held` keeps the bytes alive while the GIL is away.
std::string_view utf8(py::handle string, std::vector<py::object>& held) {
  if (string.is_none()) return {};
  if (!PyUnicode_Check(string.ptr())) throw py::type_error("expected a string");
  held.push_back(py::reinterpret_borrow<py::object>(string));
  if (!PyUnicode_IS_ASCII(string.ptr())) held.back() = string.attr("encode")("utf-8", "replace");
  return held.back().cast<std::string_view>();
}

Panel view_panel(py::handle item, std::vector<py::object>& held) {
  const auto [question, texts, answers, quorum, merges] =
      item.cast<std::tuple<py::object, py::list, py::dict, std::size_t, std::vector<Pair>>>();
  Panel panel{utf8(question, held), {}, quorum, merges};
  for (const py::handle text : texts) panel.paths.push_back({utf8(text, held), {}});
  for (const auto [index, answer] : answers) {
    panel.paths.at(index.cast<std::size_t>()).answer = utf8(answer, held);
  }
  return panel;
}

py::list tally_panels(const Vocabulary& vocabulary, const py::list& items, bool judges_wording,
                      bool judges_formulas, std::size_t threads) {
  std::vector<py::object> held;
  std::vector<Panel> panels;
  double bytes = 0;
  for (const py::handle item : items) {
    for (const Path& path : panels.emplace_back(view_panel(item, held)).paths) {
      bytes += static_cast<double>(path.text.size() + 50);
    }
  }
  std::vector<Tally> tallies(panels.size());
  {
    py::gil_scoped_release released;
    parallel_for(panels.size(), bytes * kTallyNanosecondsPerByte, threads, [&](auto i, auto end) {
      for (; i < end; ++i)
        tallies[i] = tally(panels[i], vocabulary, {judges_wording, judges_formulas});
    });
  }

#define X(name, text) py::str(text),
  const py::object reasons[] = {py::none(), DISSENSUS_REASONS(X)};
#undef X
  py::list results;
  for (const Tally& result : tallies) {
    py::list claims, confidences, objections, doubts;
    for (const Reading& reading : result.readings) {
      claims.append(reading.claim.empty() ? py::none() : py::cast(reading.claim));
      confidences.append(reading.confidence);
      objections.append(reasons[static_cast<std::size_t>(reading.reason)]);
    }
    for (const Doubt& doubt : result.doubts) {
      doubts.append(py::make_tuple(doubt.paths, doubt.is_formula, doubt.first, doubt.second));
    }
    results.append(
        py::make_tuple(claims, confidences, objections, result.groups, result.contested, doubts));
  }
  return results;
}

// Markers are ASCII, so a wide string need only be narrowed, which is far cheaper than encoding.
template <class Unit>
std::string_view narrowed(const void* data, std::size_t size, std::string& buffer) {
  buffer.resize(size);
  const auto* units = static_cast<const Unit*>(data);
  std::transform(units, units + size, buffer.data(),
                 [](Unit unit) { return static_cast<char>(unit < 0x80 ? unit : '?'); });
  return buffer;
}

std::vector<std::size_t> find_stated_answers(const py::list& texts) {
  std::vector<std::size_t> found;
  std::string buffer;
  const py::tuple held(texts);
  for (const py::handle text : held) {
    if (!PyUnicode_Check(text.ptr())) throw py::type_error("expected a string");
  }
  const std::size_t count = held.size();
  py::gil_scoped_release released;  // Strings never change, and `held` keeps them alive.
  for (std::size_t i = 0; i < count; ++i) {
    PyObject* text = PyTuple_GET_ITEM(held.ptr(), static_cast<Py_ssize_t>(i));
    const void* data = PyUnicode_DATA(text);
    const auto size = static_cast<std::size_t>(PyUnicode_GET_LENGTH(text));
    const int width = PyUnicode_KIND(text);
    const std::string_view bytes = width == 1
                                       ? std::string_view(static_cast<const char*>(data), size)
                                   : width == 2 ? narrowed<Py_UCS2>(data, size, buffer)
                                                : narrowed<Py_UCS4>(data, size, buffer);
    if (stated_answer(bytes) && stated_answer(spoken_part(bytes))) found.push_back(i);
  }
  return found;
}

}  // namespace

void bind_claims(py::module_& module) {
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init([](const py::kwargs& given) {
        Tables tables;
        const auto read = [&]<class T>(const char* name, T& table) {
          table = given[name].cast<T>();
        };
        read("roles", tables.roles), read("synonyms", tables.synonyms);
        read("opposites", tables.opposites), read("numbers", tables.numbers);
        read("months", tables.months), read("units", tables.units);
        read("folded", tables.folded), read("capitals", tables.capitals);
        return Vocabulary(tables);
      }))
      .def("tally", &tally_panels);
  module.def("find_stated_answers", &find_stated_answers);
}

}  // namespace dissensus
