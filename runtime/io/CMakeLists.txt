pkg_check_modules(IMAGE_CODECS REQUIRED IMPORTED_TARGET libpng libisal libjpeg libtiff-4>=4.5 libexif)
pkg_check_modules(MATIO REQUIRED IMPORTED_TARGET matio zlib)

qc_layer(qc_io qc_core)
# Their loops over samples become vector code only at this level.
set_source_files_properties(samples.cpp plugin/png_rows.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
qc_plugin(images SOURCES plugin/exif.cpp plugin/jpeg.cpp plugin/png.cpp plugin/png_rows.cpp plugin/tiff.cpp
          plugin/tiff_file.cpp LIBRARIES qc_io PkgConfig::IMAGE_CODECS)
qc_plugin(mat SOURCES plugin/mat.cpp plugin/mat_variable.cpp LIBRARIES qc_io PkgConfig::MATIO)

# Debian 12's CMake files for these two name programs that it packages apart, so find_package fails.
find_path(NIFTI_HEADERS nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_path(GDCM_HEADERS gdcmReader.h PATH_SUFFIXES gdcm-3.0 REQUIRED)
add_library(qc_nifti INTERFACE)
target_include_directories(qc_nifti SYSTEM INTERFACE ${NIFTI_HEADERS})
target_link_libraries(qc_nifti INTERFACE nifti2 isal)
qc_plugin(volumes SOURCES plugin/flat_volume.cpp plugin/mrc.cpp plugin/nifti.cpp LIBRARIES qc_io qc_nifti)
qc_plugin(dicom SOURCES plugin/dicom_file.cpp plugin/dicom_series.cpp LIBRARIES qc_io gdcmMSFF gdcmDSED gdcmCommon)
target_include_directories(qc_dicom_plugin SYSTEM PRIVATE ${GDCM_HEADERS})
