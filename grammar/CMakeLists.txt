find_program(ANTLR4 antlr4 REQUIRED)
find_path(ANTLR4_INCLUDE antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR4_RUNTIME antlr4-runtime REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT QLexer.cpp QLexer.h QParser.cpp QParser.h token_types.h
  COMMAND ${ANTLR4} -Dlanguage=Cpp -Werror -no-listener -package qc_grammar -o ${generated} -lib ${generated}
          QLexer.g4 QParser.g4
  COMMAND ${CMAKE_COMMAND} -DTOKENS=${generated}/QLexer.tokens -DOUTPUT=${generated}/token_types.h -P
          token_types.cmake
  DEPENDS QLexer.g4 QParser.g4 token_types.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

# Clang 14, and so clang-tidy, rejects one header of ANTLR 4.9 that we do not use. This copy leaves it out.
file(READ ${ANTLR4_INCLUDE}/antlr4-runtime.h umbrella)
string(REPLACE "#include \"misc/InterpreterDataReader.h\"" "" umbrella "${umbrella}")
file(CONFIGURE OUTPUT antlr4-runtime.h CONTENT "${umbrella}" @ONLY)

add_library(qc_grammar STATIC ${generated}/QLexer.cpp ${generated}/QParser.cpp)
target_include_directories(qc_grammar SYSTEM PUBLIC ${generated} ${ANTLR4_INCLUDE})
target_link_libraries(qc_grammar PUBLIC ${ANTLR4_RUNTIME})
# ANTLR 4.7 writes u8"" literals into std::string.
target_compile_options(qc_grammar PRIVATE -O1 -w -fno-char8_t)
