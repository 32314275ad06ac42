add_library(libqc SHARED qc.cpp)
add_library(qc::qc ALIAS libqc)
target_link_libraries(libqc PRIVATE qc_embed)
target_compile_definitions(libqc PRIVATE QC_VERSION="${PROJECT_VERSION}")
target_include_directories(libqc INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_options(libqc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--no-undefined
                    # Its threads and fork handlers outlive a dlclose, such as Octave's `clear`.
                    LINKER:-z,nodelete)
set_target_properties(libqc PROPERTIES OUTPUT_NAME qc EXPORT_NAME qc VERSION ${PROJECT_VERSION} SOVERSION 0
                                       PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/qc.h)
