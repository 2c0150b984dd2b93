// The tokenizer, and the hashing encoder on top of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/kernels.hpp"
#include "text/text.hpp"

namespace dissensus {

// Gives one case-folded hash per word, in any script. Bit 0 of a hash is set when its word holds a
// digit. A hasher keeps its buffers between texts, so give each thread its own.
class WordHasher {
 public:
  // The result is valid until the next call.
  std::span<std::uint64_t> operator()(Text text) {
    if (text.length >= capacity_) {
      // This is the worst case. Left uninitialised, the pages that go unused cost nothing.
      const size_t capacity = std::max(text.length + 1, 2 * capacity_);
      letters_.reset(new char[capacity * kMaxSpelling + 128]);
      hashes_.reset(new std::uint64_t[capacity]);
      capacity_ = capacity;
    }
    const Kernels& level = kernels();
    const size_t size = level.spell_words(text, letters_.get());
    return {hashes_.get(), level.hash_words(letters_.get(), size, hashes_.get())};
  }

 private:
  size_t capacity_ = 0;
  std::unique_ptr<char[]> letters_;
  std::unique_ptr<std::uint64_t[]> hashes_;
};

// Writes the kEmbeddingDim components of the words' unit vector.
inline void embed_words(std::span<const std::uint64_t> hashes, float* out) {
  kernels().embed_words(hashes.data(), hashes.size(), out);
}

}  // namespace dissensus
