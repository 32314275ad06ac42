find_package(cereal REQUIRED)
find_package(OpenCL REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

qc_layer(qc_devices qc_io qc_analysis qc_pipeline qc_codegen OpenCL::OpenCL cereal::cereal PkgConfig::XXHASH)
set_source_files_properties(disk_cache.cpp PROPERTIES COMPILE_DEFINITIONS QC_VERSION="${PROJECT_VERSION}")

# LLVM's package accepts only a request for its own version, so the lower bound is checked here.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "qc needs LLVM 19 or later, but ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. Set LLVM_DIR.")
endif()
# qc_llvm_plugin(NAME SOURCES file... COMPONENTS component...): a plugin that holds those parts of LLVM.
function(qc_llvm_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;COMPONENTS")
  llvm_map_components_to_libnames(libraries ${plugin_COMPONENTS})
  qc_plugin(${name} SOURCES ${plugin_SOURCES} LIBRARIES ${libraries})
  target_include_directories(qc_${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(qc_${name}_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  # LLVM's inline functions must be built as its libraries were.
  target_compile_options(qc_${name}_plugin PRIVATE -DNDEBUG -fno-sanitize=all)
  # Hidden, so that it cannot meet the other LLVM that an OpenCL driver brings.
  target_link_options(qc_${name}_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed -s)
endfunction()
set(generator_sources cpu/plugin/halve.cpp cpu/plugin/llvm.cpp)
qc_llvm_plugin(llvm SOURCES ${generator_sources} COMPONENTS irreader bitwriter transformutils nativecodegen)
qc_llvm_plugin(loader SOURCES cpu/plugin/loader.cpp COMPONENTS runtimedyld targetparser)

# Cached code is tied to the build id of what holds this layer, which must thus change with the code generator too.
target_link_options(qc_devices INTERFACE LINKER:--build-id)
# Its threads never end, so their code must stay.
target_link_options(qc_devices INTERFACE LINKER:-z,nodelete)
set(generator_id ${LLVM_PACKAGE_VERSION})
foreach(source ${generator_sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/${source} hash)
  string(APPEND generator_id -${hash})
endforeach()
set_source_files_properties(cpu/code_cache.cpp PROPERTIES COMPILE_DEFINITIONS QC_CODE_GENERATOR="${generator_id}")
