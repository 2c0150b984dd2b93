// Runs the text of a CUDA kernel on the host, a block at a time, with a fiber for each thread.
//
// A thread runs until it has to wait, and the order turns round with each block, so a missing
// barrier gives a wrong result. Threads that wait for different things, or for a thread that has
// returned, fail the launch.
#include <math.h>
#include <ucontext.h>

#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#define __global__
#define __shared__ static
#define __launch_bounds__(...)

namespace shim {

constexpr unsigned kMaxThreads = 256, kStackBytes = 64 << 10;

struct Dimensions {
  unsigned x;
};

// Where threads meet: a block's barrier, or one set of a warp's lanes.
struct Meeting {
  unsigned arrived, round, members;
  int line;
  unsigned long long values[2][32];
};

inline Dimensions thread, block, block_size;
inline void* resume[kMaxThreads][5];
inline void* scheduler[5];
inline bool returned[kMaxThreads], progressed;
inline Meeting barrier, meetings[kMaxThreads];
inline const char* fault;
inline void (*body)(void**);
inline void** arguments;

[[gnu::noinline]] inline void jump(void** to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] inline void switch_between(void** from, void** to) {
  if (!__builtin_setjmp(from)) jump(to);
}

inline void yield() { switch_between(resume[thread.x], scheduler); }

inline void meet(Meeting& meeting, unsigned count, unsigned members, int line) {
  if (meeting.arrived++ == 0) meeting.members = members, meeting.line = line;
  if (meeting.members != members || meeting.line != line) fault = "threads diverged";
  progressed = true;
  const unsigned round = meeting.round;
  if (meeting.arrived == count) meeting.arrived = 0, ++meeting.round;
  while (meeting.round == round) yield();
}

// Gives every member's value, by lane.
inline const unsigned long long* exchange(unsigned members, unsigned long long value, int line) {
  if (!(members >> thread.x % 32 & 1)) fault = "a thread is not in its own mask";
  Meeting& meeting = meetings[thread.x / 32 * 32 + __builtin_ctz(members)];
  unsigned long long* values = meeting.values[meeting.round % 2];
  values[thread.x % 32] = value;
  meet(meeting, __builtin_popcount(members), members, line);
  return values;
}

// swapcontext makes a system call, so it only starts the fibers, which then live for good.
inline void start_fibers() {
  static char stacks[kMaxThreads][kStackBytes];
  for (thread.x = 0; thread.x < kMaxThreads; ++thread.x) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stacks[thread.x], .ss_flags = 0, .ss_size = kStackBytes};
    const auto live = +[] {
      while (true) yield(), body(arguments), returned[thread.x] = progressed = true;
    };
    makecontext(&context, live, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
  }
}

inline void run_block(bool backwards) {
  std::memset(returned, 0, sizeof returned);
  for (unsigned left = block_size.x; left && !fault;) {
    progressed = false;
    for (unsigned i = 0; i < block_size.x; ++i) {
      thread.x = backwards ? block_size.x - 1 - i : i;
      if (returned[thread.x]) continue;
      switch_between(scheduler, resume[thread.x]);
      left -= returned[thread.x];
    }
    if (!progressed) fault = "threads wait for one that will never come";
  }
}

// The kind and size of a parameter, as emulator.py describes an argument.
template <class T>
std::string describe() {
  if constexpr (std::is_pointer_v<T>) {
    using Item = std::remove_cv_t<std::remove_pointer_t<T>>;
    return std::is_class_v<Item> ? "*" : "*" + describe<Item>();
  } else {
    return (std::is_class_v<T>      ? "V"
            : std::is_integral_v<T> ? "i"
                                    : "f") +
           std::to_string(sizeof(T));
  }
}

template <class T>
T read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <auto Kernel>
struct Entry;

template <class... Parameters, void (*Kernel)(Parameters...)>
struct Entry<Kernel> {
  static const char* parameters() {
    static const std::string text = ((describe<Parameters>() + " ") + ... + std::string());
    return text.c_str();
  }

  static void run(void** values) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      Kernel(read<Parameters>(values[I])...);
    }(std::index_sequence_for<Parameters...>());
  }
};

}  // namespace shim

#define threadIdx shim::thread
#define blockIdx shim::block
#define blockDim shim::block_size
#undef __noinline__
#define __noinline__ __attribute__((noinline))

// Threads that meet must come from the same line.
#define SHIM_LINE int line = __builtin_LINE()

inline void __syncthreads(SHIM_LINE) { shim::meet(shim::barrier, blockDim.x, 0, line); }
inline void __syncwarp(SHIM_LINE) { shim::exchange(~0u, 0, line); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }

template <class T>
T __shfl_xor_sync(unsigned members, T value, int distance, SHIM_LINE) {
  const unsigned other = threadIdx.x % 32 ^ distance;
  if (!(members >> other & 1)) shim::fault = "a shuffle reads a lane outside its mask";
  unsigned long long bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return shim::read<T>(shim::exchange(members, bits, line) + other);
}

inline unsigned __ballot_sync(unsigned members, bool vote, SHIM_LINE) {
  const unsigned long long* votes = shim::exchange(members, vote, line);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < 32; ++lane) bits |= (votes[lane] & 1) << lane;
  return bits & members;
}

// About as wrong as CUDA allows it to be: by 2^-22 from 0.5 to 2, and elsewhere by two units in
// the last place. glibc has a function of this name.
inline float rough_log2(float x) { return log2(x) + (x >= 0.5f ? 0x1p-22 : -0x1p-23 * log2(x)); }
#define __log2f rough_log2

// Gives null, or what went wrong. CuPy compiles with -ftz=true, which spares float64.
extern "C" const char* launch(void (*body)(void**), unsigned blocks, unsigned threads,
                              void** arguments, [[maybe_unused]] bool flush_subnormals) {
  static bool started, backwards;
  if (!std::exchange(started, true) || std::exchange(shim::fault, nullptr)) {
    shim::barrier = {};
    for (shim::Meeting& meeting : shim::meetings) meeting = {};
    shim::start_fibers();
  }
  shim::body = body, shim::arguments = arguments, blockDim.x = threads;
#ifdef __x86_64__
  const unsigned control = __builtin_ia32_stmxcsr();
  if (flush_subnormals) __builtin_ia32_ldmxcsr(control | 0x8040);
#endif
  backwards = !backwards;
  for (unsigned i = 0; i < blocks && !shim::fault; ++i) {
    blockIdx.x = backwards ? blocks - 1 - i : i;
    shim::run_block(backwards ^ i % 2);
  }
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(control);
#endif
  return shim::fault;
}
