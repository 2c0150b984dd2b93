// The kernels that take rows of floats and give floats.
#include <algorithm>
#include <array>

#include "bindings/broadcast.hpp"
#include "bindings/device.hpp"
#include "kernels/kernels.hpp"

namespace dissensus {
namespace {

// Roughly what reading one component costs, which sets how many threads a call is worth.
template <class T>
constexpr double kRead = 0.02 * sizeof(T);

py::object cosine(py::handle a, py::handle b, py::handle out, py::handle threads) {
  if (on_gpu(a) || on_gpu(b)) return call_gpu("cosine", threads, a, b, out);
  const auto arrays = float_arrays(std::array{a, b}, {"a", "b"});
  const Broadcast batch(arrays);
  return with_float_type(arrays[0], [&]<class T>(T) {
    Output output(out, dtype_of<Real<T>>(), batch.shape, arrays);
    batch.run<T>(2 * kRead<T>, thread_limit(threads),
                 [&, to = output.data<Real<T>>()](auto rows, size_t first, size_t size) {
                   kernels().of<T>().cosine(rows[0], rows[1], size, batch.dim, to + first);
                 });
    return output.finish();
  });
}

py::object disagreement(const py::tuple& positions, py::handle out, py::handle threads) {
  const size_t k = positions.size();
  if (k < 2) refuse("disagreement needs two or more positions, each its own argument; got {}", k);
  std::vector<py::handle> values;
  values.reserve(k);
  for (const py::handle position : positions) values.push_back(position);
  if (std::ranges::any_of(values, on_gpu)) return call_gpu("disagreement", threads, positions, out);
  const auto arrays = float_arrays(values, {});
  const Broadcast batch(arrays);
  return with_float_type(arrays[0], [&]<class T>(T) {
    Output output(out, dtype_of<Real<T>>(), batch.shape, arrays);
    batch.run<T>(k * (k + 3) / 6 * kRead<T>, thread_limit(threads),
                 [&, to = output.data<Real<T>>()](auto rows, size_t first, size_t size) {
                   std::vector<PositionScratch> scratch(k > kFewPositions ? k : 0);
                   kernels().of<T>().disagreement(rows, k, size, batch.dim, scratch.data(),
                                                  to + first);
                 });
    return output.finish();
  });
}

py::object project(py::handle x, py::handle center, py::handle min_cosine, py::handle out,
                   py::handle threads) {
  const double rim = cosine_argument("min_cosine", min_cosine);
  if (on_gpu(x) || on_gpu(center)) return call_gpu("project", threads, x, center, rim, out);
  const auto arrays = float_arrays(std::array{x, center}, {"x", "center"});
  const Broadcast batch(arrays);
  Shape shape = batch.shape;
  shape.push_back(batch.dim);
  return with_float_type(arrays[0], [&]<class T>(T) {
    Output output(out, dtype_of<T>(), shape, arrays);
    // The input needs as much room again, and the last cache is shared.
    const bool beyond_cache = batch.count * batch.dim * sizeof(T) > (8 << 20);
    batch.run<T>(3 * kRead<T>, thread_limit(threads),
                 [&, to = output.data<T>()](auto rows, size_t first, size_t size) {
                   kernels().of<T>().project(rows[0], rows[1], size, batch.dim, rim, beyond_cache,
                                             to + first * batch.dim);
                 });
    return output.finish();
  });
}

template <bool Logits>
py::object entropy(py::handle values, py::handle out, py::handle threads) {
  if (on_gpu(values)) return call_gpu(Logits ? "softmax_entropy" : "entropy", threads, values, out);
  const auto arrays = float_arrays({&values, 1}, {Logits ? "logits" : "weights"});
  const Broadcast batch(arrays);
  return with_float_type(arrays[0], [&]<class T>(T) {
    const auto kernel = Logits ? kernels().of<T>().softmax_entropy : kernels().of<T>().entropy;
    Output output(out, dtype_of<Real<T>>(), batch.shape, arrays);
    batch.run<T>(6 * kRead<Real<T>>, thread_limit(threads),
                 [&, to = output.data<Real<T>>()](auto rows, size_t first, size_t size) {
                   kernel(rows[0], size, batch.dim, to + first);
                 });
    return output.finish();
  });
}

}  // namespace

void bind_vectors(py::module_& module) {
  module.def("cosine", cosine);
  module.def("disagreement", disagreement);
  module.def("project", project);
  module.def("entropy", entropy<false>);
  module.def("softmax_entropy", entropy<true>);
}

}  // namespace dissensus
