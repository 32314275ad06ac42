file(GLOB files CONFIGURE_DEPENDS *.q)
add_library(qc_stdlib STATIC)
target_link_libraries(qc_stdlib PUBLIC qc_support)
qc_embed(qc_stdlib stdlib_files ${files})
