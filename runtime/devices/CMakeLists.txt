find_package(cereal REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

qc_layer(qc_devices qc_io qc_analysis qc_codegen OpenCL::OpenCL TBB::tbb cereal::cereal PkgConfig::XXHASH)
set_source_files_properties(disk_cache.cpp PROPERTIES COMPILE_DEFINITIONS QC_VERSION="${PROJECT_VERSION}")

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
# qc_llvm_plugin(NAME COMPONENT...): cpu/plugin/NAME.cpp with those parts of LLVM.
function(qc_llvm_plugin name)
  llvm_map_components_to_libnames(libraries ${ARGN})
  qc_plugin(${name} SOURCES cpu/plugin/${name}.cpp LIBRARIES ${libraries})
  target_include_directories(qc_${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(qc_${name}_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  # Hidden, so that it cannot meet the other LLVM that an OpenCL driver brings.
  target_link_options(qc_${name}_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed -s)
endfunction()
qc_llvm_plugin(llvm irreader nativecodegen)
qc_llvm_plugin(loader runtimedyld targetparser)

# Cached code is tied to the build id of what holds this layer, which must thus change with the code generator too.
target_link_options(qc_devices INTERFACE LINKER:--build-id)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cpu/plugin/llvm.cpp)
file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/cpu/plugin/llvm.cpp generator_hash)
set_source_files_properties(cpu/code_cache.cpp PROPERTIES COMPILE_DEFINITIONS
                                                          QC_CODE_GENERATOR="${LLVM_PACKAGE_VERSION}-${generator_hash}")
