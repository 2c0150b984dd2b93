// The hashing encoder.
#include "bindings/arrays.hpp"
#include "bindings/text.hpp"
#include "parallel.hpp"
#include "text/words.hpp"

namespace dissensus {
namespace {

py::object encode(py::handle values, py::handle out, py::handle threads) {
  const size_t limit = thread_limit(threads);
  // These can be iterated too, but would give rows that the caller did not mean.
  const bool misleading =
      py::isinstance<py::str>(values) || PyDict_Check(values.ptr()) || PyAnySet_Check(values.ptr());
  if (misleading || !py::isinstance<py::iterable>(values)) {
    refuse("texts must be a list of str, not {}", py::type::of(values).attr("__name__"));
  }
  // The tuple keeps the strings alive even if another thread empties the caller's list.
  const py::tuple strings(py::reinterpret_borrow<py::object>(values));
  std::vector<Text> texts;
  texts.reserve(strings.size());
  double cost = 0;
  for (const py::handle string : strings) {
    if (!PyUnicode_Check(string.ptr())) {
      refuse("texts[{}] is {}, not str", texts.size(), py::type::of(string).attr("__name__"));
    }
    cost += 100 + 1.5 * texts.emplace_back(text_of(string)).length;
  }

  Output output(out, dtype_of<float>(), {py::ssize_t(texts.size()), kEmbeddingDim}, {});
  float* vectors = output.data<float>();
  {
    const WithoutGil unlocked(cost);
    parallel_for(texts.size(), cost, limit, [&](size_t begin, size_t end) {
      WordHasher words;
      for (size_t i = begin; i < end; ++i)
        embed_words(words(texts[i]), vectors + i * kEmbeddingDim);
    });
  }
  return output.finish();
}

}  // namespace

void bind_encode(py::module_& module) { module.def("encode", encode); }

}  // namespace dissensus
