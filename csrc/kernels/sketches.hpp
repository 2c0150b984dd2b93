// Owns the arrays of kernels/screen.hpp: a batch of queries' sketches, and the leaders' panels.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/careful.hpp"
#include "kernels/kernels.hpp"

namespace dissensus {

struct SketchShape {
  size_t dim;
  size_t padded = (dim + kSketchPad - 1) / kSketchPad * kSketchPad;
  size_t codes = padded / 4;
  size_t chunks = (padded + kChunk - 1) / kChunk;
};

class Sketches {
 public:
  Sketches(const Kernels& level, SketchShape shape, size_t count)
      : level_(level),
        shape_(shape),
        words_(count * (shape.codes + shape.chunks)),
        floats_(shape.padded + count * shape.chunks),
        sketches_(count) {
    for (size_t i = 0; i < count; ++i) {
      std::uint32_t* codes = &words_[i * (shape.codes + shape.chunks)];
      sketches_[i] = {codes, &floats_[shape.padded + i * shape.chunks], codes + shape.codes, 0, 0};
    }
  }
  Sketches(const Sketches&) = delete;

  // The row must be finite and not zero.
  template <class T>
  void make(size_t index, const T* row, Real<T> inverse_length) {
    if (std::isnan(inverse_length)) {
      std::vector<Real<T>> unit(shape_.dim);
      Careful<T>::normalize(row, shape_.dim, unit.data());
      return make(index, unit.data(), Real<T>{1});
    }
    level_.of<T>().sketch(row, shape_.dim, inverse_length, floats_.data(), sketches_[index]);
  }

  const Sketch& operator[](size_t index) const { return sketches_[index]; }

 private:
  const Kernels& level_;
  SketchShape shape_;
  std::vector<std::uint32_t> words_;
  std::vector<float> floats_;  // Scratch space for one unit vector, then the rests.
  std::vector<Sketch> sketches_;
};

class PanelStore {
 public:
  PanelStore(size_t width, SketchShape shape)
      : width_(width), layout_{nullptr, shape.codes, shape.chunks} {}

  size_t size() const { return size_; }
  void clear() { size_ = 0; }
  size_t panel_bytes() const { return layout_.rows() * width_ * sizeof(std::uint32_t); }
  Panels view() const { return {lines_.data()->cells, layout_.codes, layout_.chunks}; }

  void push_back(const Sketch& sketch) {
    const size_t width = width_, panel = size_ / width, lane = size_ % width;
    const size_t lines = (panel + 1) * panel_bytes() / sizeof(Line) + 1;
    if (lines_.size() < lines) lines_.resize(lines);
    auto* cells = reinterpret_cast<std::uint32_t*>(lines_.data()) + panel * layout_.rows() * width;
    const auto set = [&](size_t row, size_t at, float value) {
      cells[row * width + at] = std::bit_cast<std::uint32_t>(value);
    };
    // The bound of a lane that has no leader yet is below every bar.
    for (size_t spare = 1; lane == 0 && spare < width; ++spare) {
      set(Panels::kErrors, spare, -std::numeric_limits<float>::infinity());
    }

    set(Panels::kScales, lane, sketch.scale);
    set(Panels::kErrors, lane, sketch.error);
    for (size_t c = 0; c < layout_.chunks; ++c) set(Panels::kRests + c, lane, sketch.rests[c]);
    std::uint32_t* column = cells + layout_.first_code() * width + lane;
    for (size_t i = 0; i < layout_.codes; ++i) {
      // Flipping each sign bit adds 128 to its byte, so the subtraction never borrows.
      column[i * width] = (sketch.codes[i] ^ 0x80808080) - (128 - kByteLimit) * 0x01010101;
    }
    ++size_;
  }

 private:
  struct alignas(64) Line {
    std::uint32_t cells[16];
  };

  size_t width_;
  Panels layout_;
  size_t size_ = 0;
  std::vector<Line> lines_;
};

}  // namespace dissensus
