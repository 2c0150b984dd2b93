// The cosine of every pair of rows.
#include <array>

#include "bindings/device.hpp"
#include "bindings/shapes.hpp"
#include "kernels/kernels.hpp"
#include "parallel.hpp"

namespace dissensus {
namespace {

// BLAS needs unit rows and copies them into its own layout, which pays once each is used often
// enough. That comes sooner for short rows, where our blocks spend their time adding up lanes.
bool suits_blas(size_t n, size_t m, size_t dim) {
  return n * m >= 4096 && std::min(n, m) >= std::min<size_t>(96, 4 + dim / 4);
}

template <class T>
void by_blocks(Rows<T> a, size_t n, Rows<T> b, size_t m, size_t dim, size_t threads, Real<T>* out) {
  const FloatKernels<T>& level = kernels().of<T>();
  const size_t down = (n + kCosineBlock - 1) / kCosineBlock;
  const size_t across = (m + kCosineBlock - 1) / kCosineBlock;
  const double cost = (0.006 * n * m + 0.02 * (n + m)) * (dim + 32) * sizeof(Real<T>);
  const WithoutGil unlocked(cost);
  parallel_for(down * across, cost, threads, [&](size_t begin, size_t end) {
    for (size_t block = begin; block < end; ++block) {
      // The longer side changes slowest, so it is read from memory only once.
      const size_t i = (n > m ? block / across : block % down) * kCosineBlock;
      const size_t j = (n > m ? block % across : block / down) * kCosineBlock;
      const size_t height = std::min(kCosineBlock, n - i), width = std::min(kCosineBlock, m - j);
      if (n == 1) {
        level.cosine({a.data, 0}, b.from(j), width, dim, out + j);
      } else if (m == 1) {
        level.cosine(a.from(i), {b.data, 0}, height, dim, out + i);
      } else {
        level.cosine_block(a.from(i), height, b.from(j), width, dim, out + i * m + j, m);
      }
    }
  });
}

// BLAS threads spin for a while after a product, so ours stay out of their way here.
template <class T>
py::array_t<Real<T>> unit_rows(const py::array& array) {
  py::array_t<Real<T>> units({array.shape(0), array.shape(1)});
  const Rows<T> rows = rows_of<T>(array);
  Real<T>* out = units.mutable_data();
  const WithoutGil unlocked(0.1 * array.size());
  kernels().of<T>().normalize(rows, array.shape(0), array.shape(1), out);
  return units;
}

template <class T>
void by_blas(const py::array& a, const py::array& b, Output& output) {
  py::module_::import("numpy").attr("matmul")(unit_rows<T>(a), unit_rows<T>(b).attr("T"),
                                              output.array());
  Real<T>* out = output.data<Real<T>>();
  const size_t count = output.array().size();
  const WithoutGil unlocked(0.1 * count);
  kernels().of<T>().clip(out, count);
}

py::object cosine_matrix(py::handle a_value, py::handle b_value, py::handle out,
                         py::handle threads) {
  if (on_gpu(a_value) || on_gpu(b_value))
    return call_gpu("cosine_matrix", threads, a_value, b_value, out);
  const size_t limit = thread_limit(threads);
  const auto arrays = float_arrays(std::array{a_value, b_value}, {"a", "b"});
  const py::array &a = arrays[0], &b = arrays[1];
  check_matrices(a, b);
  const size_t n = a.shape(0), m = b.shape(0), dim = a.shape(1);
  return with_float_type(a, [&]<class T>(T) {
    Output output(out, dtype_of<Real<T>>(), {a.shape(0), b.shape(0)}, arrays);
    if (suits_blas(n, m, dim)) {
      by_blas<T>(a, b, output);
    } else {
      by_blocks(rows_of<T>(a), n, rows_of<T>(b), m, dim, limit, output.data<Real<T>>());
    }
    return output.finish();
  });
}

}  // namespace

void bind_matrix(py::module_& module) {
  module.def("cosine_matrix", cosine_matrix);
  module.def("normalize", [](py::handle value) {
    const py::array rows = float_array(value, "rows");
    return with_float_type(rows, [&]<class T>(T) -> py::array { return unit_rows<T>(rows); });
  });
}

}  // namespace dissensus
