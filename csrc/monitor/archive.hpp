// Saving and restoring. A class lists its state once, in `archive`, and both directions use that.
#pragma once

#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dissensus::monitor {

static_assert(std::endian::native == std::endian::little, "saved states are little-endian");

class Writer {
 public:
  std::string bytes;

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  void require(bool) {}

 private:
  template <class T>
  void put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(std::uint64_t{values.size()});
    for (const T& value : values) put(value);
  }
};

class Reader {
 public:
  std::string_view bytes;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  void require(bool condition) {
    if (!condition) throw std::invalid_argument("the saved state is damaged");
  }

 private:
  template <class T>
  void get(T& value) {
    require(bytes.size() >= sizeof value);
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
  }
  void get(bool& value) {
    std::uint8_t byte;
    get(byte);
    value = byte;
  }
  template <class T>
  void get(std::vector<T>& values) {
    std::uint64_t size;
    get(size);
    require(size <= bytes.size() / sizeof(T));
    values.resize(size);
    for (T& value : values) get(value);
  }
};

}  // namespace dissensus::monitor
