cmake_minimum_required(VERSION 3.21)
project(dissensus LANGUAGES CXX)

option(DISSENSUS_WERROR "Treat compiler warnings as errors" OFF)
option(DISSENSUS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${DISSENSUS_WERROR}>:-Werror>)
include_directories(csrc)

# Near calls must come out the same on every CPU, so only the kernel bodies may fuse multiply-adds.
add_compile_options(-ffp-contract=off -fno-math-errno)

if(DISSENSUS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB sources CONFIGURE_DEPENDS csrc/kernels/*.cpp csrc/text/*.cpp)
add_library(kernels STATIC ${sources})
target_link_libraries(kernels PUBLIC Threads::Threads)

# Compiles the kernel bodies for one instruction level. csrc/kernels/kernels.cpp picks among them.
function(add_level name)
  add_library(${name} OBJECT csrc/kernels/body/level.cpp)
  target_compile_definitions(${name} PRIVATE DISSENSUS_LEVEL=${name} DISSENSUS_LEVEL_NAME="${name}")
  target_compile_options(${name} PRIVATE -ffp-contract=fast ${ARGN})
  if(DISSENSUS_SANITIZE AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    target_compile_options(${name} PRIVATE -O0)  # Clang takes minutes to optimise so many checks.
  endif()
  target_link_libraries(kernels PRIVATE ${name})
endfunction()

add_level(baseline)
# Ask the compiler: when macOS cross-compiles, CMAKE_SYSTEM_PROCESSOR names the host.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" DISSENSUS_X86_64)
if(DISSENSUS_X86_64)
  add_level(avx2 -march=x86-64-v3)
  add_level(avx512 -march=x86-64-v4 -mavx512vnni -mprefer-vector-width=512)
endif()

find_package(Python REQUIRED COMPONENTS Development.Module)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/*.cpp)
list(FILTER sources EXCLUDE REGEX "csrc/(kernels|text)/")
# NO_EXTRAS turns off link-time optimisation, which would mix the levels' code.
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE kernels)
install(TARGETS _core DESTINATION dissensus)
# NVRTC compiles the GPU kernels on first use.
install(DIRECTORY csrc/kernels/cuda csrc/kernels/portable DESTINATION dissensus/include/kernels)
