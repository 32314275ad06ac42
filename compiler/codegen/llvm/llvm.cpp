#include "compiler/codegen/llvm/llvm.h"

#include "compiler/codegen/llvm/writer.h"
#include "compiler/schedule/cpu/stopping.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::codegen::llvm {
namespace {

using ir::Inst;
using ir::Op;

class Printer {
 public:
  Printer(const ir::Kernel& kernel, VectorLibrary library) : out(kernel, library) {}

  std::string module() {
    prologue();
    block(out.kernel.body);
    out.line("br label %exit");
    out.place("exit");
    out.line("ret void");
    std::string text = fmt::format(
        "define void @{}(ptr %params, ptr %buffers, ptr %hooks) nounwind \"min-legal-vector-width\"=\"512\" "
        "{{\n{}}}\n\n",
        entry_name, out.body);
    for (const std::string& declaration : out.declarations) text += declaration + "\n";
    return text;
  }

 private:
  std::string load(const std::string& type, const std::string& table, size_t index) {
    return fmt::format(
        "load {}, {}", type,
        out.let("ptr", fmt::format("getelementptr i64, ptr {}, i64 {}", table, index)).typed());
  }

  void prologue() {
    for (size_t i = 0; i < out.kernel.buffers.size(); ++i) {
      const ir::Buffer& buffer = out.kernel.buffers[i];
      if (!buffer.read && !buffer.written) continue;
      out.line("%buffer{} = {}", i,
               buffer.space == ir::Space::Global
                   ? load("ptr", "%buffers", i)
                   : fmt::format("alloca {}, i64 {}, align 64", type_text(buffer.type),
                                 buffer.constant_count().value_or(0)));
    }
    size_t reported = 0;
    int gathered = 0;
    ir::walk(out.kernel.body, [&](const Inst& inst) {
      if (inst.op == Op::Fault || inst.op == Op::Print)
        reported = std::max(reported, inst.operands.size() + 1);
      if (inst.op == Op::Load && inst.operands[0].lanes > 1)
        gathered = std::max<int>(gathered, inst.operands[0].lanes);
    });
    if (reported > 0) out.line("%reported = alloca i64, i64 {}", reported);
    if (gathered > 0) out.line("%offsets = alloca i64, i64 {}, align 64", gathered);
    out.line("%stop = {}", load("ptr", "%hooks", 1));
  }

  void block(const ir::Block& region) {
    for (const auto& inst : region.insts) instruction(*inst);
  }

  void instruction(const Inst& inst) {
    switch (inst.op) {
      case Op::If: return branch(inst);
      case Op::For:
      case Op::While: return loop(inst);
      case Op::Fault: return schedule::cpu::is_exit(inst) ? leave() : report(inst);
      case Op::Print: return report(inst);
      default: break;
    }
    const std::string text = inst.op == Op::Param   ? parameter(inst)
                             : ir::is_pure(inst.op) ? pure_expression(out, inst)
                                                    : access_expression(out, inst);
    out.line("{}{}", inst.results.empty() ? "" : operand(inst.result()).name + " = ", text);
  }

  std::string parameter(const Inst& inst) {
    const Type type = inst.result().type;
    const std::string held = is_float(type) ? "double" : "i64";
    std::string loaded = load(held, "%params", inst.index);
    if (byte_size(type) == 8) return loaded;
    return fmt::format("{} {} to {}", is_float(type) ? "fptrunc" : "trunc", out.let(held, loaded).typed(),
                       type_text(type));
  }

  void phi(ir::Value result, ir::Value first, const std::string& first_label, ir::Value second,
           const std::string& second_label) {
    out.line("{} = phi {} [{}, %{}], [{}, %{}]", operand(result).name, operand(result).type,
             operand(first).name, first_label, operand(second).name, second_label);
  }

  // Starts a block whose label is known beforehand, for a phi to name.
  void fall_into(const std::string& label) {
    out.line("br label %{}", label);
    out.place(label);
  }

  void branch(const Inst& inst) {
    const std::array starts{out.new_label("then"), out.new_label("else")};
    const std::array ends{out.new_label("then_end"), out.new_label("else_end")};
    const std::string join = out.new_label("join");
    out.line("br {}, label %{}, label %{}", operand(inst.operands[0]).typed(), starts[0], starts[1]);
    for (int side = 0; side < 2; ++side) {
      out.place(starts[side]);
      block(inst.regions[side]);
      fall_into(ends[side]);
      out.line("br label %{}", join);
    }
    out.place(join);
    for (size_t i = 0; i < inst.results.size(); ++i)
      phi(inst.results[i], inst.regions[0].yields[i], ends[0], inst.regions[1].yields[i], ends[1]);
  }

  void loop(const Inst& inst) {
    const bool is_for = inst.op == Op::For;
    const ir::Block& body = inst.regions[0];
    const auto start = std::span(inst.operands).subspan(is_for ? 2 : 0);
    const auto next = std::span(body.yields).subspan(is_for ? 0 : 1);
    const std::string before = out.new_label("before");
    const std::string head = out.new_label("loop");
    const std::string latch = out.new_label("latch");
    const std::string after = out.new_label("after");

    fall_into(before);
    const Operand enters =
        is_for ? out.let("i1", fmt::format("icmp sle {}, {}", operand(inst.operands[0]).typed(),
                                           operand(inst.operands[1]).name))
               : operand(ir::boolean(true));
    const bool always_enters = !is_for || transform::trip_count(inst) > 0;
    out.line("br {}", always_enters ? "label %" + head
                                    : fmt::format("{}, label %{}, label %{}", enters.typed(), head, after));
    out.place(head);
    const Operand counter = is_for ? operand(body.arguments[0]) : Operand{};
    if (is_for)
      out.line("{0} = phi {1} [{2}, %{3}], [{0}.next, %{4}]", counter.name, counter.type,
               operand(inst.operands[0]).name, before, latch);
    for (size_t i = 0; i < start.size(); ++i)
      phi(body.arguments[i + is_for], start[i], before, next[i], latch);
    block(body);
    const bool is_innermost = !ir::contains(body, Op::For);
    if (transform::trip_count(inst).value_or(threshold::unwatched_rounds()) >=
        threshold::unwatched_rounds() / (is_innermost ? 1 : 64))
      leave_if_stopped(latch);
    else
      fall_into(latch);
    if (is_for) out.line("{}.next = add {}, 1", counter.name, counter.typed());
    const Operand again =
        is_for ? out.let("i1", fmt::format("icmp ne {}, {}", counter.typed(), operand(inst.operands[1]).name))
               : operand(body.yields[0]);
    out.line("br {}, label %{}, label %{}", again.typed(), head, after);
    out.place(after);
    for (size_t i = 0; i < start.size(); ++i) {
      const Operand result = operand(inst.results[i]);
      out.line("{} = phi {} [{}, %{}]{}", result.name, result.type, operand(next[i]).name, latch,
               always_enters ? "" : fmt::format(", [{}, %{}]", operand(start[i]).name, before));
    }
  }

  void leave_if_stopped(const std::string& otherwise) {
    const Operand flag = out.let("i8", "load atomic i8, ptr %stop monotonic, align 1");
    const Operand is_clear = out.let("i1", fmt::format("icmp eq {}, 0", flag.typed()));
    out.line("br {}, label %{}, label %exit, !prof !{{!\"branch_weights\", i32 100000, i32 1}}",
             is_clear.typed(), otherwise);
    out.place(otherwise);
  }

  void report(const Inst& inst) {
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const Type type = inst.operands[i].type;
      Operand value = operand(inst.operands[i]);
      const std::string held = is_float(type) ? "double" : "i64";
      const char* widen = is_float(type) ? "fpext" : is_unsigned(type) ? "zext" : "sext";
      if (byte_size(type) < 8) value = out.let(held, fmt::format("{} {} to {}", widen, value.typed(), held));
      out.line("store {}, {}", value.typed(),
               out.let("ptr", fmt::format("getelementptr i64, ptr %reported, i64 {}", i)).typed());
    }
    out.line("call void {}(ptr %hooks, i32 {}, i1 zeroext {}, ptr %reported, i32 {}) cold",
             out.let("ptr", "load ptr, ptr %hooks").name, inst.index, inst.op == Op::Fault,
             inst.operands.size());
    if (inst.op == Op::Fault && (out.kernel.ordered || out.kernel.grid.empty())) leave();
  }

  void leave() {
    out.line("br label %exit");
    out.place(out.new_label("unreached"));
  }

  Writer out;
};

}  // namespace

std::string print(const ir::Kernel& kernel, VectorLibrary library) {
  return Printer(kernel, library).module();
}

}  // namespace qc::codegen::llvm
