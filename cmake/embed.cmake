set(entries "")
foreach(path ${FILES})
  file(READ ${path} text)
  get_filename_component(name ${path} NAME)
  string(APPEND entries "    {\"${name}\", R\"qc_embedded(${text})qc_embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include <initializer_list>
#include \"compiler/support/embedded.h\"
namespace qc {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static const std::initializer_list<EmbeddedFile> files = {
${entries}  };
  return files;
}
}
")
