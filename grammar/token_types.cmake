# Writes ANTLR's token numbers as an enum, so that code which only handles tokens needs no ANTLR header.
file(STRINGS ${TOKENS} names REGEX "^[A-Z_]+=[0-9]+$")
list(JOIN names ",\n  " names)
file(WRITE ${OUTPUT} "#pragma once
namespace qc::syntax {
enum TokenType : unsigned char {
  END_OF_FILE=0,
  ${names}
};
}
")
