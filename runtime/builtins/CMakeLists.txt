pkg_check_modules(FFTW_DOUBLE REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(FFTW_SINGLE REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)  # conda-forge's has no pkg-config file.

qc_layer(qc_builtins qc_launch qc_order qc_lower qc_graphics qc_sema)
add_dependencies(qc_builtins qc_plugins)
set_source_files_properties(ranked_median.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
qc_plugin(fftw LIBRARIES PkgConfig::FFTW_DOUBLE)
qc_plugin(fftwf LIBRARIES PkgConfig::FFTW_SINGLE)
qc_plugin(openblas LIBRARIES PkgConfig::OPENBLAS)
qc_plugin(lapacke LIBRARIES ${LAPACKE_LIBRARY})
