// The synthesis loop's built-in agents, and the way back from the three coordinates on which a
// batch of sessions is played.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "bindings/arrays.hpp"
#include "kernels/kernels.hpp"
#include "synthesis/agents.hpp"

namespace dissensus {
namespace {

using Doubles = py::array_t<double, py::array::c_style>;

// Calls agent(count, dim, answers, cosines) to fill `out`, and returns the cosines.
template <class Agent>
Doubles answer(const Doubles& proposals, const Doubles& center, Doubles& out, Agent agent) {
  const size_t dim = center.size(), count = dim ? proposals.size() / dim : 0;
  if (count * dim != size_t(proposals.size()) || out.size() != proposals.size()) {
    refuse("the agents need rows of {} dimensions, and as many for their answers", dim);
  }
  Doubles cosines(count);
  double *answers = out.mutable_data(), *nearness = cosines.mutable_data();
  const WithoutGil unlocked(3.0 * count * dim);
  if (dim == 4) {
    agent(count, std::integral_constant<size_t, 4>(), answers, nearness);
  } else {
    agent(count, dim, answers, nearness);
  }
  return cosines;
}

Doubles oppose(const Doubles& proposals, const Doubles& center, const Doubles& soul, double cone,
               Doubles& out) {
  if (soul.size() != center.size()) refuse("the soul must have {} dimensions", center.size());
  return answer(proposals, center, out, [&](size_t count, auto dim, auto... results) {
    synthesis::oppose(proposals.data(), count, dim, center.data(), soul.data(), cone, results...);
  });
}

Doubles synthesize(const Doubles& proposals, const Doubles& oppositions, const Doubles& center,
                   double pull, Doubles& out) {
  if (oppositions.size() != proposals.size()) refuse("each proposal needs one opposition");
  return answer(proposals, center, out, [&](size_t count, auto dim, auto... results) {
    synthesis::synthesize(proposals.data(), oppositions.data(), count, dim, center.data(), pull,
                          results...);
  });
}

// Each row of `out` is its three weights times its own row at unit length and the two axes.
void blend(py::handle rows_value, py::handle axes_value, const Doubles& weights, py::handle out) {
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
        if (std::isnan(own)) {
          std::fill_n(to, dim, own);
          continue;
        }
        kernels().of<T>().normalize(rows.from(i), 1, dim, to);
        for (size_t j = 0; j < dim; ++j) to[j] = own * to[j] + a * first[j] + b * second[j];
      }
    }
    output.finish();
  });
}

}  // namespace

void bind_synthesis(py::module_& module) {
  module.def("oppose", oppose);
  module.def("synthesize", synthesize);
  module.def("blend", blend);
}

}  // namespace dissensus
