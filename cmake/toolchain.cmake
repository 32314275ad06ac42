set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# The interpreter must round each operation on its own, whatever the host offers.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off -pthread)
# GCC 12 reports these falsely inside std::string and std::variant.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
# Collecting garbage takes GCC longer than the memory is worth.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>")
# GCC 12's own headers use what they deprecate.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>")

find_program(CCACHE ccache)
if(CCACHE)
  # The depend mode spares a miss the preprocessor. Precompiled headers need the sloppiness.
  set(settings CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Other checkouts may share the results. Not so with Clang, whose precompiled headers hold their own path.
    list(APPEND settings CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1)
    add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
  else()
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER env ${settings} ${CCACHE})
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/recheck_warnings)
endif()
# Not only whether it is there: mold 2.40 cannot read a linker script of GCC 16.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold QC_MOLD_WORKS)
if(QC_MOLD_WORKS)
  add_link_options(-fuse-ld=mold)
endif()

if(QC_FUZZERS)
  set(QC_SANITIZE address)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(QC_SANITIZE STREQUAL address)
  set(checks address,undefined,vptr,float-cast-overflow)
  add_compile_options(-g1 -fsanitize=${checks} -fno-sanitize-recover=all)
  # The check of function types reads the bytes before a kernel's code. Fake stacks are slow.
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function;-fsanitize-address-use-after-return=never>")
  add_link_options(-fsanitize=${checks})
  # The checks' data has millions of pointers, and relocating them would be most of a short test's time.
  add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>")
elseif(QC_SANITIZE STREQUAL thread)
  # Only the devices run on several threads, so the rest can come from the compiler cache.
  cmake_language(DEFER CALL target_compile_options qc_devices PRIVATE -O0 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
