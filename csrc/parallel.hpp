// Threads that live only as long as one call, so a fork finds nothing half-held and an idle
// process has nothing spinning.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace dissensus {

// The CPUs that this process may run on.
inline std::size_t available_threads() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1u, std::thread::hardware_concurrency());
}

// Starting a thread takes tens of microseconds, so each must get several times that much work.
inline constexpr double kNanosecondsPerThread = 150e3;

// Calls body(begin, end) on pieces that cover [0, count), on at most `threads` threads (0 for
// all). `nanoseconds` is a rough cost of the whole job. Pieces are handed out as threads come
// free, so an item's result must not depend on which piece holds it.
template <class Body>
void parallel_for(std::size_t count, double nanoseconds, std::size_t threads, Body body) {
  auto workers = std::min(count, static_cast<std::size_t>(nanoseconds / kNanosecondsPerThread));
  if (workers > 1) workers = std::min(workers, threads ? threads : available_threads());
  if (workers <= 1) {
    if (count) body(std::size_t{0}, count);
    return;
  }

  const std::size_t piece = std::max<std::size_t>(1, count / (workers * 16));
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  auto work = [&] {
    try {
      for (std::size_t begin; !failed && (begin = next.fetch_add(piece)) < count;) {
        body(begin, std::min(count, begin + piece));
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  std::vector<std::thread> others;
  others.reserve(workers - 1);
  try {
    while (others.size() + 1 < workers) others.emplace_back(work);
  } catch (const std::system_error&) {
    // The system has no more threads to give; those that started will do the work.
  }
  work();
  for (auto& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dissensus
