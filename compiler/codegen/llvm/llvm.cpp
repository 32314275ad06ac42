#include "compiler/codegen/llvm/llvm.h"

#include "compiler/codegen/llvm/writer.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/cpu/stopping.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::codegen::llvm {
namespace {

using ir::Inst;
using ir::Op;

class Printer {
 public:
  Printer(const schedule::cpu::ThreadPlan& plan, VectorLibrary library) : out(plan, library) {}

  std::string module() {
    out.place("entry");
    prologue();
    block(out.kernel.body);
    out.line("br label %exit");
    out.place("exit");
    out.line("ret void");
    std::string text =
        fmt::format("define void @{}(ptr %params, ptr %buffers, ptr %hooks) {}{} {{\n{}}}\n\n", entry_name,
                    function_attributes, out.is_optimised ? "" : " noinline optnone", out.body);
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
    int gathered = 0;
    ir::walk(out.kernel.body, [&](const Inst& inst) {
      if (inst.op == Op::Compress ||
          (inst.op == Op::Load && ir::AccessOp{out.kernel, inst}.offset().lanes > 1))
        gathered = std::max<int>(gathered, inst.result().lanes);
    });
    if (gathered > 0) out.line("%offsets = alloca i64, i64 {}, align 64", gathered);
    if (ir::contains(out.kernel.body, [](const Inst& inst) {
          return inst.access.masked && inst.operands.back().lanes == 1;
        })) {
      out.line("%unwritten = alloca i64");
      out.line("%unread = alloca i64");
      out.line("store i64 0, ptr %unread");
    }
    out.line("%stop = {}", load("ptr", "%hooks", 1));
  }

  void block(const ir::Block& region) {
    int64_t length = 0;
    for (const auto& inst : region.insts) {
      if (!out.is_optimised && ++length % threshold::unoptimised_block_code() == 0) {
        const std::string rest = out.new_label("rest");
        out.line("br label %{}", rest);
        out.place(rest);
      }
      instruction(*inst);
    }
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
    const std::string text = inst.op == Op::Param     ? parameter(inst)
                             : ir::is_access(inst.op) ? access_expression(out, inst)
                                                      : pure_expression(out, inst);
    out.line("{}{}", inst.results.empty() ? "" : out.held(inst.result()).name + " = ", text);
  }

  std::string parameter(const Inst& inst) {
    const Type type = inst.result().type;
    const std::string held = is_float(type) ? "double" : "i64";
    std::string loaded = load(held, "%params", inst.param());
    if (byte_size(type) == 8) return loaded;
    return fmt::format("{} {} to {}", is_float(type) ? "fptrunc" : "trunc", out.let(held, loaded).typed(),
                       type_text(type));
  }

  // What the block that is being written hands to the phis that give `results`.
  struct Edge {
    std::vector<Operand> values;
    std::string label;
  };

  Edge edge(ir::ValueSpan values, ir::ValueSpan results) {
    Edge edge{.label = out.label};
    edge.values.reserve(values.size());
    for (size_t i = 0; i < values.size(); ++i)
      edge.values.push_back(out.as(values[i], out.types.held(results[i])));
    return edge;
  }

  std::string phis(ir::ValueSpan results, const std::vector<Edge>& edges) const {
    std::string text;
    for (size_t i = 0; i < results.size(); ++i) {
      const Operand result = out.held(results[i]);
      text += fmt::format("  {} = phi {}", result.name, result.type);
      for (const Edge& from : edges) {
        text +=
            fmt::format(" [{}, %{}]{}", from.values[i].name, from.label, &from == &edges.back() ? '\n' : ',');
      }
    }
    return text;
  }

  void branch(const Inst& inst) {
    const ir::IfOp branch{inst};
    const std::string join = out.new_label("join");
    const std::string then = out.new_label("then");
    const bool has_else = !branch.otherwise().insts.empty() || !inst.results.empty();
    const std::string otherwise = has_else ? out.new_label("else") : join;
    const bool is_masked_check = out.kernel.ordered && out.kernel.definition(branch.condition(), Op::And) &&
                                 !branch.then().insts.empty() && branch.then().insts.back()->op == Op::Fault;
    out.line("br {}, label %{}, label %{}{}", out.held(branch.condition()).typed(), then, otherwise,
             is_masked_check ? unpredictable : "");
    std::vector<Edge> edges;
    const auto side = [&](const std::string& label, const ir::Block& region) {
      out.place(label);
      block(region);
      edges.push_back(edge(region.yields, inst.results));
      out.line("br label %{}", join);
    };
    side(then, branch.then());
    if (has_else) side(otherwise, branch.otherwise());
    out.place(join);
    out.body += phis(inst.results, edges);
  }

  void loop(const Inst& inst) {
    const ir::LoopOp loop{inst};
    const std::string head = out.new_label("loop");
    const std::string after = out.new_label("after");
    const Edge entry = edge(loop.start(), loop.carried());
    std::vector<Edge> exits;
    if (!loop.is_counted() || transform::trip_count(inst) > 0) {
      out.line("br label %{}", head);
    } else {
      exits.push_back(edge(loop.start(), inst.results));
      const Operand enters = compare("sle", ir::ForOp(inst).first(), ir::ForOp(inst).last());
      out.line("br {}, label %{}, label %{}", enters.typed(), head, after);
    }
    out.place(head);
    const size_t head_start = out.body.size();
    block(loop.body());
    const bool is_innermost = !ir::contains(loop.body(), Op::For);
    if (transform::trip_count(inst).value_or(threshold::unwatched_rounds()) >=
        threshold::unwatched_rounds() / (is_innermost ? 1 : 64))
      leave_if_stopped();
    std::string head_phis = phis(loop.carried(), {entry, edge(loop.next(), loop.carried())});
    exits.push_back(edge(loop.next(), inst.results));
    Operand again;
    if (loop.is_counted()) {
      const ir::ForOp counted(inst);
      const Operand counter = out.held(counted.counter());
      const Operand next = out.let(counter.type, fmt::format("add {}, 1", counter.typed()));
      head_phis.insert(0, phis(std::array{counted.counter()},
                               {{{out.held(counted.first())}, entry.label}, {{next}, out.label}}));
      again = compare("ne", counted.counter(), counted.last());
    } else {
      again = out.held(ir::WhileOp(inst).again());
    }
    out.line("br {}, label %{}, label %{}", again.typed(), head, after);
    out.body.insert(head_start, head_phis);
    out.place(after);
    out.body += phis(inst.results, exits);
  }

  Operand compare(std::string_view how, ir::Value a, ir::Value b) {
    return out.let("i1", fmt::format("icmp {} {}, {}", how, out.held(a).typed(), out.held(b).name));
  }

  void leave_if_stopped() {
    const std::string otherwise = out.new_label("latch");
    const Operand flag = out.let("i8", "load atomic i8, ptr %stop monotonic, align 1");
    const Operand is_clear = out.let("i1", fmt::format("icmp eq {}, 0", flag.typed()));
    out.line("br {}, label %{}, label %exit, !prof !{{!\"branch_weights\", i32 100000, i32 1}}",
             is_clear.typed(), otherwise);
    out.place(otherwise);
  }

  // Reports of the same types share the code that packs their values.
  void report(const Inst& inst) {
    std::vector<Operand> arguments{
        {"ptr", "%hooks"}, splat(ir::integer(inst.site()), 1), splat(ir::integer(inst.op == Op::Fault), 1)};
    std::string name = "report";
    for (const ir::Value& value : inst.operands) {
      arguments.push_back(out.held(value));
      name += fmt::format(".{}", static_cast<int>(value.type));
    }
    const auto write = [&](const std::vector<Operand>& given) {
      const size_t count = inst.operands.size();
      const Operand room = out.let("ptr", fmt::format("alloca i64, i64 {}", count + 1));
      for (size_t i = 0; i < count; ++i) {
        const Type type = inst.operands[i].type;
        Operand value = std::span(given).last(count)[i];
        const std::string held = is_float(type) ? "double" : "i64";
        const char* widen = is_float(type) ? "fpext" : is_unsigned(type) ? "zext" : "sext";
        if (byte_size(type) < 8)
          value = out.let(held, fmt::format("{} {} to {}", widen, value.typed(), held));
        out.line("store {}, {}", value.typed(),
                 out.let("ptr", fmt::format("getelementptr i64, {}, i64 {}", room.typed(), i)).typed());
      }
      out.line("call void {}({}, {}, {}, {}, i32 {})", out.let("ptr", "load ptr, " + given[0].typed()).name,
               given[0].typed(), given[1].typed(), given[2].typed(), room.typed(), count);
      return Operand{"void", ""};
    };
    // The callee saves the registers, or the loop around the call would keep its values in memory.
    out.line("{} cold", out.call_shared("void", name, arguments, write, "preserve_mostcc "));
    if (inst.op == Op::Fault && (out.kernel.ordered || out.kernel.grid.empty())) leave();
  }

  void leave() {
    out.line("br label %exit");
    out.place(out.new_label("unreached"));
  }

  Writer out;
};

}  // namespace

std::string print(const schedule::cpu::ThreadPlan& plan, VectorLibrary library) {
  return Printer(plan, library).module();
}

}  // namespace qc::codegen::llvm
