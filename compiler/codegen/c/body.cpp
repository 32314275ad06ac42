// Writes SSA as C that a person can read. A short value that is used once, with no effect before its use,
// becomes part of the expression that uses it (uses.h finds these); any other gets a variable, named after
// the user's where there is one. The results of a branch or a loop are variables that are declared before it
// and assigned at the end of each region.
#include "compiler/codegen/c/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "compiler/codegen/c/expression.h"
#include "compiler/codegen/c/uses.h"
#include "compiler/ir/views.h"
#include "compiler/transform/watch.h"

namespace qc::codegen {
namespace {

using ir::Op;
using Rank = Expression::Rank;
using Variables = std::vector<std::string>;

class BodyPrinter {
 public:
  BodyPrinter(const gpu::LaunchPlan& plan, Symbols symbols, Dialect dialect)
      : plan_(plan),
        kernel_(plan.kernel),
        symbols_(std::move(symbols)),
        words_(keywords(dialect)),
        uses_(kernel_),
        values_(kernel_.values.size()) {}

  std::string print() {
    declare_local_arrays();
    statements(kernel_.body);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    const std::string indent(2 * depth_, ' ');
    if (next_source_ && !next_source_.file->is_library && next_source_.line != shown_line_) {
      shown_line_ = next_source_.line;
      text_ += fmt::format("{}// {}: {}\n", indent, shown_line_,
                           comment_text(next_source_.file->line(shown_line_)));
    }
    next_source_ = {};
    text_ += indent + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  Expression operator[](ir::Value value) const {
    return value.is_constant() ? constant_expression(value) : values_[value.id];
  }
  std::string text(ir::Value value) const { return (*this)[value].text; }

  std::string name(ir::Value value, std::string_view fallback = "t") {
    const std::string& wanted = kernel_.values[value.id].name;
    values_[value.id] = {symbols_.names.take(wanted.empty() ? fallback : wanted)};
    return values_[value.id].text;
  }

  void define(ir::Value value, Expression expression) {
    constexpr size_t longest_inline = 56;
    const bool is_plain = kernel_.values[value.id].name.empty() && expression.text.size() <= longest_inline;
    if (uses_.can_move_to_use(value) && (is_plain || uses_.is_yielded(value)) &&
        !(expression.reads_memory && uses_.is_used_conditionally(value))) {
      values_[value.id] = std::move(expression);
    } else {
      // Not const: Clang tries to fold a const variable at each use, in time exponential in a chain of them.
      line("{} {} = {};", register_name(value.type), name(value), expression.text);
    }
  }

  // An effect, whose result may be wanted.
  void perform(const ir::Inst& inst, const std::string& call) {
    if (inst.results.empty() || !uses_.is_used(inst.result())) return line("{};", call);
    line("const {} {} = {};", register_name(inst.result().type), name(inst.result()), call);
  }

  static bool is_variable(const ir::Buffer& buffer) {
    return buffer.space == ir::Space::Private && buffer.constant_count() == 1;
  }

  void declare_local_arrays() {
    for (size_t i = 0; i < kernel_.buffers.size(); ++i) {
      const ir::Buffer& buffer = kernel_.buffers[i];
      if (buffer.space == ir::Space::Global || !(buffer.read || buffer.written)) continue;
      if (static_cast<int>(i) == plan_.request.buffer) {
        line("extern {}{} {}[];", words_.shared, element_name(buffer.type), symbols_.buffers[i]);
        continue;
      }
      const bool is_shared = buffer.space == ir::Space::Shared;
      // Atomics on narrow elements touch whole words, and the device's compiler joins loads that are aligned.
      const int64_t per_word = is_shared ? std::max(1, 4 / byte_size(buffer.type)) : 1;
      const int64_t words = std::max<int64_t>(1, (*buffer.constant_count() + per_word - 1) / per_word);
      line("{}{} {}{}{};", is_shared ? words_.shared : "", element_name(buffer.type), symbols_.buffers[i],
           is_variable(buffer) ? "" : fmt::format("[{}]", words * per_word),
           is_shared ? " __attribute__((aligned(16)))" : "");
    }
  }

  ir::AccessOp access(const ir::Inst& inst) const { return {kernel_, inst}; }

  std::string offset(const ir::Inst& inst) const {
    const auto [base, displacement] = split_address(kernel_, access(inst).offset());
    if (!base) return std::to_string(displacement);
    if (displacement == 0) return text(base);
    // Added in 64 bits, the displacement becomes part of the instruction.
    const bool is_global = access(inst).buffer().space == ir::Space::Global && !is_copy(inst.buffer());
    return fmt::format("{} {} {}{}", (*this)[base].within(Rank::Sum), displacement < 0 ? '-' : '+',
                       std::abs(displacement), is_global ? "L" : "");
  }

  bool is_copy(int buffer) const {
    return std::ranges::any_of(plan_.arguments, [&](const gpu::Argument& argument) {
      return argument.role == gpu::Argument::Role::Copy && argument.index == buffer;
    });
  }

  std::string element(const ir::Inst& inst) const {
    const std::string& array = symbols_.buffers[inst.buffer()];
    if (is_variable(access(inst).buffer())) return array;
    return fmt::format("{}{}[{}]", array, is_copy(inst.buffer()) ? ".at" : "", offset(inst));
  }

  Expression to_register(const ir::Inst& inst, std::string element) const {
    const Expression loaded{std::move(element), Rank::Primary, true};
    return byte_size(access(inst).buffer().type) < 4 ? cast("int", loaded) : loaded;
  }

  std::string to_element(const ir::Inst& inst, ir::Value value) const {
    const Type type = access(inst).buffer().type;
    return byte_size(type) < 4 ? cast(element_name(type), (*this)[value]).text : text(value);
  }

  std::string run_type(const ir::Inst& inst, size_t length) const {
    const Type type = access(inst).buffer().type;
    return fmt::format("{}{}", type == Type::I8 ? "char" : element_name(type), length);
  }

  void load_run(const ir::Inst& inst) {
    const std::string type = run_type(inst, inst.results.size());
    const std::string run = symbols_.names.take("run");
    line("const {0} {1} = *({2}const {0}*)&{3};", type, run, words_.global, element(inst));
    for (size_t i = 0; i < inst.results.size(); ++i) {
      Expression& lane = values_[inst.results[i].id];
      lane = to_register(inst, run + "." + "xyzw"[i]);
      lane.reads_memory = false;
    }
  }

  void store_run(const ir::Inst& inst) {
    const std::string type = run_type(inst, inst.operands.size() - 1);
    const std::string run = symbols_.names.take("run");
    std::string lanes;
    for (size_t i = 1; i < inst.operands.size(); ++i)
      lanes += (i > 1 ? ", " : "") + to_element(inst, inst.operands[i]);
    line("const {} {} = {{{}}};", type, run, lanes);
    line("*({}{}*)&{} = {};", words_.global, type, element(inst), run);
  }

  const char* space(const ir::Inst& inst) const {
    return access(inst).buffer().space == ir::Space::Shared ? "__local" : "__global";
  }

  void update(const ir::Inst& inst) {
    if (transform::is_fresh_read(inst))
      return perform(inst, fmt::format("atomic_peek({}, &{})", space(inst), element(inst)));
    std::string combine(ir::op_name(inst.combine));
    combine[0] = static_cast<char>(std::tolower(combine[0]));
    perform(inst, fmt::format("atomic_{}(&{}, {})", combine, element(inst), text(access(inst).value())));
  }

  void compare_swap(const ir::Inst& inst) {
    const ir::Buffer& buffer = access(inst).buffer();
    perform(inst, fmt::format("compare_swap{}({}, {}, {}, {}, {}, {})", 8 * byte_size(buffer.type),
                              space(inst), element_name(buffer.type), symbols_.buffers[inst.buffer()],
                              offset(inst), text(access(inst).value()), text(access(inst).desired())));
  }

  // All at once: a value that names a variable assigned before it is set aside first.
  void assign(const Variables& variables, const ir::Values& values) {
    Variables texts;
    for (size_t i = 0; i < values.size(); ++i) {
      texts.push_back(text(values[i]));
      const auto is_named = [&](const std::string& variable) { return mentions(texts[i], variable); };
      if (std::none_of(variables.begin(), variables.begin() + i, is_named)) continue;
      const std::string next = symbols_.names.take("next");
      line("const {} {} = {};", register_name(values[i].type), next, texts[i]);
      texts[i] = next;
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (texts[i] != variables[i]) line("{} = {};", variables[i], texts[i]);
    }
  }

  static bool mentions(std::string_view code, std::string_view name) {
    const auto is_name_part = [&](size_t i) {
      return i < code.size() && (std::isalnum(code[i]) || code[i] == '_');
    };
    for (size_t at = code.find(name); at != std::string_view::npos; at = code.find(name, at + 1)) {
      if (!is_name_part(at - 1) && !is_name_part(at + name.size())) return true;
    }
    return false;
  }

  void region(const ir::Block& block, const Variables& variables) {
    ++depth_;
    statements(block);
    if (block.yields.empty()) next_source_ = {};
    assign(variables, block.yields);
    --depth_;
  }

  void branch(const ir::Inst& inst) {
    Variables results;
    for (const ir::Value result : inst.results) {
      results.push_back(name(result, carried_name(inst, results.size())));
      line("{} {};", register_name(result.type), results.back());
    }
    const ir::IfOp choice{inst};
    line("if ({}) {{", text(choice.condition()));
    region(choice.then(), results);
    if (!choice.otherwise().insts.empty() || !results.empty()) {
      line("}} else {{");
      region(choice.otherwise(), results);
    }
    line("}}");
  }

  // The user's name for result `i` of a loop or branch is on the value that it yields.
  std::string carried_name(const ir::Inst& owner, size_t i) const {
    const ir::Value yielded =
        owner.op == Op::If ? ir::IfOp{owner}.then().yields[i] : ir::LoopOp{owner}.next()[i];
    if (yielded.is_constant()) return "";
    const ir::Inst* inner = kernel_.definition(yielded);
    if (!kernel_.values[yielded.id].name.empty() || !inner || inner->regions.empty())
      return kernel_.values[yielded.id].name;
    return carried_name(*inner, ir::result_index(*inner, yielded));
  }

  // A loop's carried values and its results are the same variables.
  Variables declare_carried(const ir::Inst& loop) {
    const ir::ValueSpan starts = ir::LoopOp{loop}.start();
    const ir::ValueSpan carried = ir::LoopOp{loop}.carried();
    Variables variables;
    for (size_t i = 0; i < carried.size(); ++i) {
      // An inner loop carries on in the variable of the outer one, though never in its counter.
      const bool carries_on = uses_.ends_at_use(starts[i]) && !ir::counted_by(kernel_, starts[i]);
      variables.push_back(carries_on ? text(starts[i]) : name(carried[i], carried_name(loop, i)));
      values_[carried[i].id] = values_[loop.results[i].id] = {variables.back()};
      if (!carries_on) line("{} {} = {};", register_name(carried[i].type), variables.back(), text(starts[i]));
    }
    return variables;
  }

  void counted_loop(const ir::Inst& inst) {
    const Variables carried = declare_carried(inst);
    const ir::ForOp loop(inst);
    const ir::Value counter = loop.counter();
    const std::string i = name(counter, "i");
    const std::string last = (*this)[loop.last()].within(Rank::Sum);
    if (plan_.rolled_loops.contains(&inst)) line("#pragma unroll 1");
    line("for ({0} {1} = {2}; {1} <= {3}; ++{1}) {{", register_name(counter.type), i, text(loop.first()),
         last);
    region(loop.body(), carried);
    const bool may_overflow = kernel_.range(loop.last()).high >= ir::Interval::of(counter.type).high;
    if (may_overflow) line("  if ({} == {}) break;", i, last);
    line("}}");
  }

  void open_loop(const ir::Inst& inst) {
    Variables carried = declare_carried(inst);
    carried.insert(carried.begin(), symbols_.names.take("again"));
    line("bool {};", carried[0]);
    line("do {{");
    region(ir::WhileOp(inst).body(), carried);
    line("}} while ({});", carried[0]);
  }

  void pure(const ir::Inst& inst) {
    const ir::Value result = inst.result();
    const auto hardware = [&](std::string_view id) { define(result, cast("int", {std::string(id)})); };
    switch (inst.op) {
      case Op::Param: values_[result.id] = {symbols_.params[inst.param()]}; return;
      case Op::GroupId: return hardware(words_.group_id);
      case Op::GroupCount: return hardware(words_.group_count);
      case Op::LocalId: return hardware(words_.local_id);
      case Op::Load: return define(result, to_register(inst, element(inst)));
      default: break;
    }
    if (!ir::is_arithmetic(inst.op)) unscheduled(inst);
    std::vector<Expression> operands;
    for (const ir::Value operand : inst.operands) operands.push_back((*this)[operand]);
    define(result, plan_.constant_divisions.contains(&inst) ? constant_division(operands[0], inst.operands[1])
                                                            : arithmetic(kernel_, inst, operands));
  }

  std::string warp_call(std::string_view what, const ir::Inst& inst) const {
    std::string arguments;
    for (const ir::Value operand : inst.operands)
      arguments += (arguments.empty() ? "" : ", ") + text(operand);
    return fmt::format("warp_{}({})", what, arguments);
  }

  void effect(const ir::Inst& inst) {
    switch (inst.op) {
      case Op::Store: return line("{} = {};", element(inst), to_element(inst, access(inst).value()));
      case Op::LoadRun: return load_run(inst);
      case Op::StoreRun: return store_run(inst);
      case Op::Update: return update(inst);
      case Op::CompareSwap: return compare_swap(inst);
      case Op::Shuffle: return perform(inst, warp_call("shuffle", inst));
      case Op::Tally: return perform(inst, warp_call("tally", inst));
      case Op::If: return branch(inst);
      case Op::For: return counted_loop(inst);
      case Op::While: return open_loop(inst);
      case Op::Barrier:
        return line("{};", inst.operands.empty() ? std::string(words_.barrier) : warp_call("barrier", inst));
      case Op::Fault: return line("return;");
      default: unscheduled(inst);
    }
  }

  [[noreturn]] static void unscheduled(const ir::Inst& inst) {
    throw std::logic_error(fmt::format("the GPU schedule left a {} behind", ir::op_name(inst.op)));
  }

  void statements(const ir::Block& block) {
    for (const auto& inst : block.insts) {
      next_source_ = inst->location;
      if (!ir::is_pure(inst->op) && inst->op != Op::Load) {
        effect(*inst);
      } else if (uses_.is_used(inst->result())) {
        pure(*inst);
      }
    }
  }

  const gpu::LaunchPlan& plan_;
  const ir::Kernel& kernel_;
  Symbols symbols_;
  const Keywords& words_;
  Uses uses_;
  std::vector<Expression> values_;
  std::string text_;
  int depth_ = 1;
  Location next_source_;  // Quoted above the next line that is printed.
  int shown_line_ = 0;
};

}  // namespace

Symbols::Symbols(const gpu::LaunchPlan& plan, Names file_names) : names(std::move(file_names)) {
  for (const ir::Buffer& buffer : plan.kernel.buffers) buffers.push_back(names.take(buffer.name));
  for (const ir::Param& param : plan.kernel.params) params.push_back(names.take(param.name));
}

std::string print_body(const gpu::LaunchPlan& plan, Symbols symbols, Dialect dialect) {
  return BodyPrinter(plan, std::move(symbols), dialect).print();
}

}  // namespace qc::codegen
