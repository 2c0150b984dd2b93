// The kernels that make symbols and count their phrases.
#include "bindings/device.hpp"
#include "bindings/shapes.hpp"
#include "kernels/leaders.hpp"
#include "kernels/lz76.hpp"

namespace dissensus {
namespace {

py::object count_phrases(const py::array& symbols, std::span<const size_t> offsets, size_t window,
                         size_t step, const Shape& shape, py::handle out, py::handle threads) {
  const size_t limit = thread_limit(threads);
  Output output(out, dtype_of<std::int32_t>(), shape, {&symbols, 1});
  std::int32_t* counts = output.data<std::int32_t>();
  if (symbols.size() == 0) {
    std::fill_n(counts, output.array().size(), 0);
  } else {
    const Symbols view{symbols.data(), size_t(symbols.itemsize())};
    const WithoutGil unlocked(10.0 * symbols.size());
    rolling_lz76(view, offsets, window, step, limit, counts);
  }
  return output.finish();
}

// Rows laid end to end are windows that neither overlap nor leave gaps.
py::object whole_lz76(py::handle value, py::handle out, py::handle threads) {
  if (on_gpu(value)) return call_gpu("lz76", threads, value, out);
  const py::array symbols = symbol_array(value);
  const Shape shape(symbols.shape(), symbols.shape() + symbols.ndim() - 1);
  const size_t length = symbols.shape(shape.size()), offsets[] = {0, size_t(symbols.size())};
  return count_phrases(symbols, offsets, length, length, shape, out, threads);
}

py::object windowed_lz76(py::handle value, size_t window, size_t step, py::handle offsets,
                         py::handle out, py::handle threads) {
  if (on_gpu(value)) return call_gpu("rolling_lz76", threads, value, window, step, offsets, out);
  const py::array symbols = symbol_array(value);
  check_sequences(symbols, offsets);
  Shape shape(symbols.shape(), symbols.shape() + symbols.ndim());
  const size_t length = shape.back();
  std::vector<size_t> bounds;
  if (offsets.is_none()) {
    bounds = even_offsets(length ? symbols.size() / length : 0, length);
    shape.back() = length / step;
  } else {
    bounds = session_offsets(offsets, length);
    if (step > 1) shape.back() = 0;
    for (size_t s = 1; step > 1 && s < bounds.size(); ++s) {
      shape.back() += (bounds[s] - bounds[s - 1]) / step;
    }
  }
  return count_phrases(symbols, bounds, window, step, shape, out, threads);
}

py::object symbolize_sessions(py::handle value, py::handle threshold, py::handle offsets,
                              py::handle out, py::handle threads) {
  const double bar = cosine_argument("threshold", threshold);
  if (on_gpu(value)) return call_gpu("symbolize", threads, value, bar, offsets, out);
  const size_t limit = thread_limit(threads);
  py::array vectors = float_array(value, "vectors");
  check_sessions(vectors, offsets);
  const Shape shape(vectors.shape(), vectors.shape() + vectors.ndim() - 1);
  const py::ssize_t dim = vectors.shape(shape.size());
  const py::ssize_t count = vectors.size() / dim;
  const std::vector<size_t> bounds =
      offsets.is_none() ? even_offsets(shape.size() == 2 ? shape[0] : 1, shape.back())
                        : session_offsets(offsets, count);
  if (shape.size() == 2) vectors = vectors.reshape({count, dim});

  Output output(out, dtype_of<std::int32_t>(), shape, {&vectors, 1});
  with_float_type(vectors, [&]<class T>(T) {
    const Rows<T> rows = rows_of<T>(vectors);
    std::int32_t* symbols = output.data<std::int32_t>();
    const WithoutGil unlocked((30.0 + dim) * count);
    symbolize(rows, dim, bounds, bar, limit, symbols);
  });
  return output.finish();
}

}  // namespace

void bind_symbols(py::module_& module) {
  module.def("lz76", whole_lz76);
  module.def("rolling_lz76", windowed_lz76);
  module.def("symbolize", symbolize_sessions);
}

}  // namespace dissensus
