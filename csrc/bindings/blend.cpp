// Turns the few coordinates on which a batch of synthesis sessions is played back into vectors.
#include "bindings/arrays.hpp"
#include "kernels/kernels.hpp"

namespace dissensus {
namespace {

// Each row of `out` is its three weights times its own row at unit length and the two axes.
void blend(py::handle rows_value, py::handle axes_value,
           const py::array_t<double, py::array::c_style>& weights, py::handle out) {
  const py::array array = float_array(rows_value, "rows");
  with_float_type(array, [&]<class T>(T) {
    using R = Real<T>;
    const auto axes = axes_value.cast<py::array_t<R, py::array::c_style>>();
    const size_t count = array.shape(0), dim = array.shape(1);
    if (array.ndim() != 2 || size_t(axes.size()) != 2 * dim ||
        size_t(weights.size()) != 3 * count) {
      refuse("blend needs rows (n, d), axes (2, d) and weights (n, 3)");
    }
    Output output(out, dtype_of<R>(), {array.shape(0), array.shape(1)}, {&array, 1});
    {
      const Rows<T> rows = rows_of<T>(array);
      const R *first = axes.data(), *second = first + dim;
      const double* weight = weights.data();
      R* to = output.data<R>();
      const WithoutGil unlocked(0.3 * count * dim);
      for (size_t i = 0; i < count; ++i, to += dim, weight += 3) {
        const R own = weight[0], a = weight[1], b = weight[2];
        kernels().of<T>().normalize(rows.from(i), 1, dim, to);
        for (size_t j = 0; j < dim; ++j) to[j] = own * to[j] + a * first[j] + b * second[j];
      }
    }
    output.finish();
  });
}

}  // namespace

void bind_blend(py::module_& module) { module.def("blend", blend); }

}  // namespace dissensus
