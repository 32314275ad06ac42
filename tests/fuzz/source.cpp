// From text to typed IR, the way `qc check` and `qc compile` go.
#include "compiler/infer/static_host.h"
#include "compiler/sema/check.h"
#include "tests/fuzz/fuzz.h"

static void check(std::string_view text) {
  if (text.find("import") != text.npos) return;  // It would read other files of this machine.
  qc::Program program;
  try {
    const qc::ast::Module& module = program.load_text("fuzz.q", std::string(text));
    qc::sema::check(program, module, {});
    for (const auto& each : qc::lower::lower_file(program, module, qc::Type::F32))
      qc::ir::verify(each.kernel);
  } catch (const qc::Error& error) {
    for (const qc::Diagnostic& diagnostic : error.diagnostics) qc::render(diagnostic);
  }
}

QC_FUZZ(check)
