pkg_check_modules(IMAGE_CODECS REQUIRED IMPORTED_TARGET libpng libisal libjpeg libtiff-4>=4.5 libexif pugixml)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(MATIO REQUIRED IMPORTED_TARGET matio)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(LIBHDF5 REQUIRED IMPORTED_TARGET hdf5>=1.10.3)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip>=1.7)

qc_layer(qc_io qc_core)
# Their loops over samples become vector code only at this level.
set_source_files_properties(samples.cpp plugin/png_rows.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
qc_plugin(images SOURCES plugin/exif.cpp plugin/jpeg.cpp plugin/ome.cpp plugin/png.cpp plugin/png_rows.cpp
          plugin/tiff.cpp plugin/tiff_file.cpp plugin/tiff_page.cpp plugin/tiff_stack.cpp plugin/tiff_volume.cpp
          plugin/tiff_writer.cpp LIBRARIES qc_io PkgConfig::IMAGE_CODECS nlohmann_json::nlohmann_json)
add_library(qc_byte_source STATIC plugin/byte_source.cpp)
target_link_libraries(qc_byte_source PUBLIC qc_io PkgConfig::ISAL)
qc_plugin(mat SOURCES plugin/mat_read.cpp LIBRARIES qc_byte_source)
qc_plugin(matio SOURCES plugin/mat_write.cpp LIBRARIES qc_io PkgConfig::MATIO)
qc_plugin(npz SOURCES plugin/npz.cpp LIBRARIES qc_io PkgConfig::LIBZIP)
qc_plugin(hdf5 SOURCES plugin/hdf5.cpp plugin/hdf5_file.cpp plugin/mat_hdf5.cpp LIBRARIES qc_io PkgConfig::LIBHDF5)

# Debian 12's CMake files for these two name programs that it packages apart, so find_package fails.
find_path(NIFTI_HEADERS nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_path(GDCM_HEADERS gdcmReader.h PATH_SUFFIXES gdcm-3.0 REQUIRED)
add_library(qc_nifti INTERFACE)
target_include_directories(qc_nifti SYSTEM INTERFACE ${NIFTI_HEADERS})
target_link_libraries(qc_nifti INTERFACE nifti2 qc_byte_source)
qc_plugin(volumes SOURCES plugin/flat_volume.cpp plugin/mrc.cpp plugin/nifti.cpp LIBRARIES qc_nifti)
qc_plugin(dicom SOURCES plugin/dicom_file.cpp plugin/dicom_pixels.cpp plugin/dicom_series.cpp
          LIBRARIES qc_byte_source gdcmMSFF gdcmDSED gdcmCommon)
target_include_directories(qc_dicom_plugin SYSTEM PRIVATE ${GDCM_HEADERS})
