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
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
# GCC 12 reports these falsely inside std::string and std::variant.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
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
  set(checks address,undefined,float-cast-overflow)
  add_compile_options(-g1 -fsanitize=${checks} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${checks})
  # The checks' data has millions of pointers, and relocating them would be most of a short test's time.
  add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>")
elseif(QC_SANITIZE STREQUAL thread)
  # Only the devices run on several threads, so the rest can come from the compiler cache.
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,qc_devices>:-O0;-g1;-fsanitize=thread>")
  add_link_options(-fsanitize=thread)
endif()
