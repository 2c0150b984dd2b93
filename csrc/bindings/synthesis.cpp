// A batch of synthesis sessions: its rounds, played on cosines, and the way back to vectors.
#include <algorithm>
#include <cmath>
#include <vector>

#include "bindings/arrays.hpp"
#include "kernels/kernels.hpp"
#include "synthesis/agents.hpp"

namespace dissensus {
namespace {

using Doubles = py::array_t<double, py::array::c_style>;

constexpr size_t kTile = 8;  // Rows that share their roots, and stay in the first cache.

// From each opening's cosines with the centre and the soul, gives seven arrays (rounds, sessions):
// entropy, likeness, shift, then the synthesis's three weights and its cosine with the centre.
Doubles play_rounds(const Doubles& cosines, size_t rounds, double tilt, double pull, double cone,
                    double soul_along) {
  const auto openings = cosines.unchecked<2>();
  if (openings.shape(1) != 2) refuse("each opening needs two cosines");
  const size_t count = openings.shape(0);
  Doubles played({size_t{7}, rounds, count});
  double* out = played.mutable_data();
  const WithoutGil unlocked(10.0 * rounds * count);
  std::vector<synthesis::Position> positions(count);
  for (size_t i = 0; i < count; ++i) positions[i] = {openings(i, 0), openings(i, 1)};
  const synthesis::Agents agents{tilt, pull, cone, soul_along};
  std::vector<synthesis::Opposition> oppositions(count);
  std::vector<synthesis::Triangle> triangles(count);
  // Each step is a pass of its own, so that no session waits for the root that it just asked for.
  for (size_t n = 0; n < rounds; ++n) {
    for (size_t i = 0; i < count; ++i) oppositions[i] = oppose(agents, positions[i]);
    for (size_t i = 0; i < count; ++i) {
      triangles[i] = synthesize(agents, positions[i], oppositions[i]);
    }
    for (size_t i = 0; i < count; ++i, ++out) {
      const auto& round = triangles[i];
      const auto& s = positions[i];
      const double columns[] = {entropy(round), round.pc, 1 - round.ps, s.opening,
                                s.soul,         s.center, s.along};
      for (size_t k = 0; k < 7; ++k) out[k * rounds * count] = columns[k];
    }
  }
  return played;
}

// Each row of `out` is the direction of three weights times its own row at length 1 and the two
// axes. Weights of zero have no direction, and give NaN.
void blend(py::handle rows_value, py::handle axes_value, const Doubles& weights, py::handle out) {
  const py::array array = float_array(rows_value, "rows");
  with_float_type(array, [&]<class T>(T) {
    using R = Real<T>;
    const auto axes = axes_value.cast<py::array_t<R, py::array::c_style>>();
    const size_t count = array.shape(0), dim = array.shape(1);
    if (array.ndim() != 2 || size_t(axes.size()) != 2 * dim ||
        size_t(weights.size()) != 3 * count) {
      refuse("blend needs rows (n, d), axes (2, d) and weights (3, n)");
    }
    Output output(out, dtype_of<R>(), {array.shape(0), array.shape(1)}, {&array, 1});
    {
      const Rows<T> rows = rows_of<T>(array);
      const R *first = axes.data(), *second = first + dim;
      const double* weight = weights.data();
      R* to = output.data<R>();
      const WithoutGil unlocked(0.3 * count * dim);
      std::vector<R> sums(kTile * dim);
      for (size_t i = 0; i < count;) {
        const auto is_blank = [=](size_t row) {
          return weight[row] == 0 && weight[count + row] == 0 && weight[2 * count + row] == 0;
        };
        if (is_blank(i)) {
          std::fill_n(to + i++ * dim, dim, R(NAN));
          continue;
        }
        size_t size = 1;
        while (size < kTile && i + size < count && !is_blank(i + size)) ++size;
        kernels().of<T>().normalize(rows.from(i), size, dim, sums.data());
        for (size_t k = 0; k < size; ++k) {
          const R own = weight[i + k], a = weight[count + i + k], b = weight[2 * count + i + k];
          R* sum = sums.data() + k * dim;
          for (size_t j = 0; j < dim; ++j) sum[j] = own * sum[j] + a * first[j] + b * second[j];
        }
        kernels().of<R>().normalize({sums.data(), py::ssize_t(dim)}, size, dim, to + i * dim);
        i += size;
      }
    }
    output.finish();
  });
}

}  // namespace

void bind_synthesis(py::module_& module) {
  module.def("play_rounds", play_rounds);
  module.def("blend", blend);
}

}  // namespace dissensus
