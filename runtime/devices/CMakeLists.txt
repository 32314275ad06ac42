find_package(OpenCL REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

qc_layer(qc_devices qc_io qc_analysis qc_codegen OpenCL::OpenCL PkgConfig::XXHASH)
set_source_files_properties(disk_cache.cpp PROPERTIES COMPILE_DEFINITIONS QC_VERSION="${PROJECT_VERSION}")
