# Each source is one libFuzzer program, bin/fuzz_NAME. Other builds only compile them, so that they keep up.
foreach(name bmp csv npy pnm source volume)
  if(QC_FUZZERS)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE $<IF:$<STREQUAL:${name},source>,qc_infer,qc_io>)
endforeach()

# The readers of NIfTI and MRC lie in a module, whose sources the program needs for itself.
target_link_libraries(fuzz_volume PRIVATE qc_nifti)
if(QC_FUZZERS)
  target_sources(fuzz_volume PRIVATE ../../runtime/io/plugin/flat_volume.cpp ../../runtime/io/plugin/mrc.cpp
                                     ../../runtime/io/plugin/nifti.cpp)
endif()
