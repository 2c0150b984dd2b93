#include "kernels/kernels.hpp"

#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

namespace dissensus {

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

namespace {

std::vector<const Kernels*> detect_levels() {
  std::vector levels{&baseline::kKernels};
#ifdef __x86_64__
  // These must match the flags in CMakeLists.txt. Every CPU with AVX2 and FMA has F16C too.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    levels.push_back(&avx2::kKernels);
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
      levels.push_back(&avx512::kKernels);
    }
  }
#endif
  return levels;
}

const std::vector<const Kernels*> kLevels = detect_levels();
std::atomic<const Kernels*> current = kLevels.back();

}  // namespace

std::vector<const char*> supported_levels() {
  std::vector<const char*> names;
  for (const Kernels* level : kLevels) names.push_back(level->level);
  return names;
}

const Kernels& kernels() { return *current.load(std::memory_order_relaxed); }

void use_level(std::string_view level) {
  std::string names;
  for (const Kernels* candidate : kLevels) {
    if (candidate->level == level) return current.store(candidate);
    names += (names.empty() ? "" : ", ") + std::string(candidate->level);
  }
  throw std::invalid_argument("this CPU has no instruction level '" + std::string(level) +
                              "'; it has " + names);
}

}  // namespace dissensus
