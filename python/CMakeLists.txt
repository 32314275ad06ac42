find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

# The module lies in lib/, so that it finds the plugins as libqc does.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# What differs between versions of Python is in the package nanobind-backend, so one module serves them all.
nanobind_add_module(qc_python BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend NOMINSIZE
                    NB_SUPPRESS_WARNINGS NB_DOMAIN qc ${sources})
target_link_libraries(qc_python PRIVATE qc_embed)
target_compile_definitions(qc_python PRIVATE QC_VERSION="${PROJECT_VERSION}")
set_target_properties(qc_python PROPERTIES OUTPUT_NAME _native)
install(TARGETS qc_python LIBRARY DESTINATION lib COMPONENT python EXCLUDE_FROM_ALL)

# The build folder holds the package as a wheel lays it out, made of links.
set(package ${CMAKE_CURRENT_BINARY_DIR}/qc)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS qc/*.py qc/py.typed)
foreach(file ${files} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
