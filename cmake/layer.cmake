# qc_layer(NAME LIBRARY...): the current folder's sources, with those of its subfolders, as one library.
function(qc_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|plugin/[^/]*)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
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
  if(NOT plugin_SOURCES)
    file(CONFIGURE OUTPUT empty.c CONTENT "")
    target_sources(qc_${name}_plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
    target_link_options(qc_${name}_plugin PRIVATE LINKER:--no-as-needed)
  endif()
  target_link_libraries(qc_${name}_plugin PRIVATE ${plugin_LIBRARIES})
  set_target_properties(qc_${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                     LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/qc)
  add_dependencies(qc_plugins qc_${name}_plugin)
  install(TARGETS qc_${name}_plugin LIBRARY DESTINATION lib/qc)
endfunction()
