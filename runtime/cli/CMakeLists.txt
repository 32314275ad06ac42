find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(uriparser REQUIRED)
find_path(UTF8CPP_HEADERS utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_library(LIBEDIT edit REQUIRED)

qc_layer(qc_cli qc_interp qc_infer qc_grammar Threads::Threads uriparser::uriparser)
target_include_directories(qc_cli SYSTEM PRIVATE ${UTF8CPP_HEADERS})
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS
                                                        QC_VERSION="${PROJECT_VERSION}")
set_source_files_properties(lsp/server.cpp repl/repl.cpp PROPERTIES COMPILE_DEFINITIONS QC_VERSION="${PROJECT_VERSION}")
set_source_files_properties(lsp/server.cpp manifest.cpp profile_report.cpp PROPERTIES COMPILE_OPTIONS -O1)
qc_embed(qc_cli header_support ${CMAKE_CURRENT_SOURCE_DIR}/header_support.h.in)
qc_plugin(editline LIBRARIES ${LIBEDIT})

add_executable(qc main.cpp)
target_link_libraries(qc PRIVATE qc_cli)
install(TARGETS qc)
