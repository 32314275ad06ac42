cmake_minimum_required(VERSION 3.25)
project(qc VERSION 0.1.0 DESCRIPTION "Compiler and runtime for the Quasar kernel language" LANGUAGES C CXX)

option(QC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(QC_PYTHON "Build the Python package, in python/qc of the build folder; needs nanobind" OFF)
set(QC_SANITIZE "" CACHE STRING "Build with a sanitizer: address (with undefined behaviour) or thread")
option(QC_FUZZERS "Build the libFuzzer programs of tests/fuzz, with clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/layer.cmake)

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Keeps fmt::format in <fmt/core.h>, which in older versions compiles much faster than <fmt/format.h>.
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(PkgConfig REQUIRED)

# In layer order: a folder links only to those above it. Each has its own CMakeLists.txt.
foreach(
  folder
  compiler/support grammar compiler/syntax stdlib compiler/sema compiler/ir compiler/analysis compiler/lower
  compiler/infer compiler/transform compiler/loops compiler/schedule compiler/pipeline compiler/codegen
  runtime/core runtime/io runtime/graphics runtime/devices runtime/order runtime/graph runtime/launch
  runtime/loops runtime/builtins runtime/interp runtime/embed runtime/api runtime/cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(QC_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install/install.cmake)

if(QC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
