# Each source is one libFuzzer program, bin/fuzz_NAME. Other builds only compile them, so that they keep up.
foreach(name bmp csv mat npy pnm source tiff volume)
  if(QC_FUZZERS)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE $<IF:$<STREQUAL:${name},source>,qc_infer,qc_io>)
endforeach()

# These readers lie in modules, whose sources the programs need for themselves.
function(fuzz_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;LIBRARIES")
  target_link_libraries(fuzz_${name} PRIVATE ${plugin_LIBRARIES})
  list(TRANSFORM plugin_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/runtime/io/plugin/)
  if(QC_FUZZERS)
    target_sources(fuzz_${name} PRIVATE ${plugin_SOURCES})
  endif()
endfunction()
fuzz_plugin(mat SOURCES mat_read.cpp LIBRARIES isal)
fuzz_plugin(tiff SOURCES ome.cpp tiff_file.cpp tiff_page.cpp tiff_stack.cpp tiff_volume.cpp tiff_writer.cpp
            LIBRARIES tiff pugixml)
fuzz_plugin(volume SOURCES flat_volume.cpp mrc.cpp nifti.cpp LIBRARIES qc_nifti)
