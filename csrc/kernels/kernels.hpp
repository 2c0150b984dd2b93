// The kernels, as a table of functions for the CPU in use.
//
// body/ holds their one source, which is compiled once per instruction level. They take raw
// pointers, allocate nothing and start no threads: that is their callers' work.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/masks.hpp"
#include "kernels/portable/numbers.hpp"
#include "kernels/screen.hpp"
#include "text/text.hpp"

namespace dissensus {

// `cosine_block` takes at most this many rows a side.
inline constexpr size_t kCosineBlock = 64;

// With more than kFewPositions positions, `disagreement` needs scratch space for each.
inline constexpr size_t kFewPositions = 5;
struct alignas(64) PositionScratch {
  char bytes[128];
};

template <class T>
struct FloatKernels {
  using R = Real<T>;

  R (*dot)(const T* a, const T* b, size_t dim);
  void (*normalize)(Rows<T> rows, size_t count, size_t dim, R* out);
  void (*cosine)(Rows<T> a, Rows<T> b, size_t count, size_t dim, R* out);
  void (*cosine_block)(Rows<T> a, size_t a_count, Rows<T> b, size_t b_count, size_t dim, R* out,
                       size_t out_stride);
  void (*clip)(R* values, size_t count);
  void (*disagreement)(const Rows<T>* positions, size_t k, size_t count, size_t dim,
                       PositionScratch* scratch, R* out);
  void (*project)(Rows<T> x, Rows<T> center, size_t count, size_t dim, double min_cosine,
                  bool beyond_cache, T* out);
  void (*entropy)(Rows<T> weights, size_t count, size_t dim, R* out);
  void (*softmax_entropy)(Rows<T> logits, size_t count, size_t dim, R* out);
  void (*sketch)(const T* row, size_t dim, R inverse_length, float* scratch, Sketch& out);
};

struct PhraseKernels {
  // Makes the masks of `count` integers of `width` bytes each, for windows of up to `window`.
  void (*match_masks)(const void* symbols, size_t width, size_t count, size_t window, size_t step,
                      Masks& out);
  // LZ76 of `count` windows, which start at `start`, `start + step`, ...
  void (*count_windows)(const Masks& masks, size_t start, size_t window, size_t count,
                        std::int32_t* out);
  // LZ76 of `count` windows that all start at `start`, of length `first`, `first + step`, ...
  void (*count_prefixes)(const Masks& masks, size_t start, size_t first, size_t count,
                         std::int32_t* out);
};

// text/words.hpp wraps these.
struct TextKernels {
  size_t (*spell_words)(Text text, char* letters);
  size_t (*hash_words)(const char* letters, size_t size, std::uint64_t* hashes);
  void (*embed_words)(const std::uint64_t* hashes, size_t count, float* out);
};

struct Kernels : FloatKernels<Half>,
                 FloatKernels<float>,
                 FloatKernels<double>,
                 PhraseKernels,
                 TextKernels {
  const char* level;
  size_t panel_width;
  // Finds the first panel in [first, last) with a leader that may beat the bar of one of the
  // kScreenTile queries, and marks such leaders in each query's survivors. Gives `last` if none.
  size_t (*screen)(const Sketch* queries, const float* bars, const Panels& panels, size_t first,
                   size_t last, std::uint32_t* survivors);

  template <class T>
  const FloatKernels<T>& of() const {
    return *this;
  }
};

// The levels that this CPU can run, from the plainest to the best.
std::vector<const char*> supported_levels();

// The level in use: the best, unless `use_level` named another.
const Kernels& kernels();
void use_level(std::string_view level);

}  // namespace dissensus
