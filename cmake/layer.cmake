# Parsing these would be a third of the build. None is the project's own, so no edit makes them compile again.
file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(qc_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(qc_common_headers PRIVATE fmt::fmt)
target_precompile_headers(
  qc_common_headers PRIVATE <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <complex> <cstring> <deque>
  <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <string> <unordered_map>
  <unordered_set> <variant> <vector> <fmt/format.h>)

# Gives them to the layers and plugins, once all are defined. They hold for one set of options only, so whatever has
# options of its own goes without.
function(qc_share_common_headers)
  get_target_property(usual qc_common_headers COMPILE_OPTIONS)
  get_property(targets GLOBAL PROPERTY QC_LIBRARIES)
  foreach(target ${targets})
    get_target_property(options ${target} COMPILE_OPTIONS)
    if(NOT options STREQUAL usual)
      continue()
    endif()
    target_precompile_headers(${target} REUSE_FROM qc_common_headers)
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
      if(options)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endforeach()
endfunction()
cmake_language(DEFER CALL qc_share_common_headers)

# qc_layer(NAME LIBRARY...): the current folder's sources, with those of its subfolders, as one library.
function(qc_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|plugin/[^/]*)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY QC_LIBRARIES ${name})
endfunction()

# qc_embed(TARGET FUNCTION FILE...): defines `std::span<const EmbeddedFile> qc::FUNCTION()` over the files' text.
function(qc_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${ARGN}" -P
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# qc_plugin(NAME SOURCES file... LIBRARIES library...): lib/qc/NAME.so, which SharedLibrary::plugin(NAME) opens at
# first use. Its sources lie in a folder called plugin, which qc_layer leaves out. The target qc_plugins builds all.
# One without sources stands for its libraries: it gives their symbols, and shows the packaging tools that qc needs them.
add_custom_target(qc_plugins)
function(qc_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;LIBRARIES")
  add_library(qc_${name}_plugin MODULE ${plugin_SOURCES})
  if(plugin_SOURCES)
    set_property(GLOBAL APPEND PROPERTY QC_LIBRARIES qc_${name}_plugin)
  else()
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    target_sources(qc_${name}_plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_options(qc_${name}_plugin PRIVATE LINKER:--no-as-needed)
  endif()
  target_link_libraries(qc_${name}_plugin PRIVATE ${plugin_LIBRARIES})
  set_target_properties(qc_${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                     LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/qc)
  add_dependencies(qc_plugins qc_${name}_plugin)
  install(TARGETS qc_${name}_plugin LIBRARY DESTINATION lib/qc)
endfunction()
