// Leaders that outlive a call, for `Codebook`, which also holds the lock that guards them.
#include <algorithm>

#include "bindings/arrays.hpp"
#include "kernels/leaders.hpp"

namespace dissensus {
namespace {

template <class T>
class KeptLeaders {
  using Vectors = py::array_t<T, py::array::c_style | py::array::forcecast>;
  using Indexes = py::array_t<std::int64_t, py::array::c_style>;

 public:
  KeptLeaders(size_t dim, py::handle threshold)
      : dim_(dim), leaders_(dim, cosine_argument("threshold", threshold)) {}

  size_t size() const { return leaders_.size(); }

  py::array_t<std::int32_t> assign(const Vectors& vectors, py::handle shortlists, size_t among,
                                   py::handle threads) {
    const size_t limit = thread_limit(threads), count = vectors.shape(0);
    const Indexes lists = shortlists.is_none() ? Indexes(Shape{0, 0}) : shortlists.cast<Indexes>();
    const Shortlists view{rows_of<std::int64_t>(lists), size_t(lists.shape(1)), among};
    const Rows<T> rows = rows_of<T>(vectors);
    py::array_t<std::int32_t> symbols(count);
    std::int32_t* out = symbols.mutable_data();
    keeping_new_leaders([&] {
      const WithoutGil unlocked(0.01 * dim_ * (size() + count) * count);
      if (view.width) {
        leaders_.assign(rows, count, view, limit, out);
      } else {
        leaders_.assign(rows, count, limit, out);
      }
    });
    return symbols;
  }

  void restore(const Vectors& vectors) {
    const Rows<T> rows = rows_of<T>(vectors);
    keeping_new_leaders([&] {
      for (py::ssize_t i = 0; i < vectors.shape(0); ++i) {
        if (!leaders_.restore(rows[i])) refuse("leader {} is zero or not finite", size());
      }
    });
  }

  Vectors vectors(size_t start, size_t stop, size_t step) const {
    const size_t count =
        (std::clamp(stop, start, std::max(start, size())) - start + step - 1) / step;
    Vectors copy({count, dim_});
    for (size_t i = 0; i < count; ++i) {
      std::copy_n(leaders_.row(start + i * step), dim_, copy.mutable_data() + i * dim_);
    }
    return copy;
  }

 private:
  // The leaders that `add` makes point into the caller's array, so they are copied or dropped.
  template <class Add>
  void keeping_new_leaders(Add add) {
    const size_t before = size();
    try {
      add();
      if (size() == before) return;
      T* copy = blocks_.emplace_back(new T[(size() - before) * dim_]).get();
      for (size_t leader = before; leader < size(); ++leader, copy += dim_) {
        std::copy_n(leaders_.row(leader), dim_, copy);
        leaders_.moved(leader, copy);
      }
    } catch (...) {
      leaders_.truncate(before);
      throw;
    }
  }

  size_t dim_;
  Leaders<T> leaders_;
  std::vector<std::unique_ptr<T[]>> blocks_;
};

template <class T>
void bind_leaders(py::module_& module, const char* name) {
  py::class_<KeptLeaders<T>>(module, name)
      .def(py::init<size_t, py::handle>())
      .def("__len__", &KeptLeaders<T>::size)
      .def("assign", &KeptLeaders<T>::assign)
      .def("restore", &KeptLeaders<T>::restore)
      .def("vectors", &KeptLeaders<T>::vectors);
}

}  // namespace

void bind_codebook(py::module_& module) {
  bind_leaders<float>(module, "Leaders32");
  bind_leaders<double>(module, "Leaders64");
}

}  // namespace dissensus
