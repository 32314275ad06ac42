find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

qc_layer(qc_devices qc_io qc_analysis qc_codegen OpenCL::OpenCL TBB::tbb PkgConfig::XXHASH)
set_source_files_properties(disk_cache.cpp PROPERTIES COMPILE_DEFINITIONS QC_VERSION="${PROJECT_VERSION}")

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
llvm_map_components_to_libnames(llvm_libraries irreader orcjit nativecodegen)
qc_plugin(llvm SOURCES cpu/plugin/llvm.cpp LIBRARIES ${llvm_libraries})
target_include_directories(qc_llvm_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(qc_llvm_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Hidden, so that it cannot meet the other LLVM that an OpenCL driver brings.
target_link_options(qc_llvm_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed -s)
