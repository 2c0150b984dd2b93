cmake_minimum_required(VERSION 3.21)
project(dissensus LANGUAGES CXX)

option(DISSENSUS_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${DISSENSUS_WERROR}>:-Werror>)
include_directories(csrc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE Threads::Threads)
install(TARGETS _core DESTINATION dissensus)
