find_package(GTest REQUIRED)

# tests/unit/LAYER/*.cpp is one GoogleTest program, linked to that layer. The passes span two layers.
add_library(qc_passes INTERFACE)
target_link_libraries(qc_passes INTERFACE qc_loops qc_schedule)
target_compile_definitions(qc_passes INTERFACE QC_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
list(FILTER layers EXCLUDE REGEX "\\.h$")
foreach(layer ${layers})
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  add_executable(${layer}_test ${sources})
  target_compile_options(${layer}_test PRIVATE -O0)
  target_link_libraries(${layer}_test PRIVATE qc_${layer} GTest::gmock_main)
  set_target_properties(${layer}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME unit/${layer} COMMAND ${layer}_test)
endforeach()

add_subdirectory(fuzz)

set(lean_pocl ${PROJECT_BINARY_DIR}/lean_pocl)
add_test(NAME lean_pocl COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lean_pocl ${lean_pocl})
set_tests_properties(lean_pocl PROPERTIES FIXTURES_SETUP lean_pocl)

# Each tests/test_*.py drives the built qc as a user would.
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME ${name} COMMAND python3 -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "QC=${PROJECT_BINARY_DIR}/bin/qc;QC_LEAN_POCL=${lean_pocl}"
                                          FIXTURES_REQUIRED lean_pocl TIMEOUT 1800)
endforeach()
# The longest start first, so that no core is idle at the end.
set_tests_properties(test_cases PROPERTIES COST 1000)
set_tests_properties(test_whole_programs test_differential test_faults test_primitives PROPERTIES COST 100)
