pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy-contrib libhwy)

qc_layer(qc_order qc_devices)
# Their loops over keys become vector code only at this level.
set_source_files_properties(long_lines.cpp quantiles.cpp short_lines.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
qc_plugin(sort SOURCES plugin/vqsort.cpp LIBRARIES PkgConfig::HIGHWAY)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
qc_embed(qc_order order_kernels ${kernels})
