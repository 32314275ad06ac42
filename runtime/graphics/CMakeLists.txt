pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET pangocairo fontconfig)
pkg_check_modules(SIXEL IMPORTED_TARGET libsixel)

qc_layer(qc_graphics qc_io)
# Its loops over samples become vector code only with these.
set_source_files_properties(picture.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-trapping-math>")
qc_plugin(plot SOURCES plugin/canvas.cpp plugin/layout.cpp plugin/plot.cpp LIBRARIES qc_graphics PkgConfig::CAIRO)
if(SIXEL_FOUND)
  qc_plugin(sixel SOURCES plugin/sixel.cpp LIBRARIES qc_graphics PkgConfig::SIXEL)
else()
  message(WARNING "Without libsixel, qc will not draw sixel pictures in a terminal.")
endif()
