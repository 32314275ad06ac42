// Writes SSA as C. placement.h says which values become parts of expressions, and variables.h names the
// others. The results of a branch or a loop are variables that are declared before it and assigned at the end
// of each region.
#include "compiler/codegen/c/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "compiler/codegen/c/expression.h"
#include "compiler/codegen/c/layout.h"
#include "compiler/codegen/c/operands.h"
#include "compiler/codegen/c/variables.h"
#include "compiler/ir/notation.h"
#include "compiler/ir/views.h"
#include "compiler/transform/watch.h"

namespace qc::codegen {
namespace {

using ir::Op;
using Rank = Expression::Rank;
using Variable = Variables::Variable;

struct Assignment {
  std::string variable;
  ir::Value value;
};

class BodyPrinter {
 public:
  BodyPrinter(const gpu::LaunchPlan& plan, Symbols symbols, Dialect dialect)
      : plan_(plan),
        kernel_(plan.kernel),
        symbols_(std::move(symbols)),
        words_(keywords(dialect)),
        placement_(kernel_, plan.is_readable),
        variables_(kernel_, placement_, std::move(symbols_.names)),
        values_(kernel_.values.size()) {}

  std::string print() {
    declare_local_arrays();
    statements(kernel_.body);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += laid_out(fmt::format(format, std::forward<Args>(args)...), 2 * depth_);
  }

  // Puts the user's line above the statements that come from it.
  void quote(Location source) {
    if (!source || source.file->is_library || (source.file == quoted_.file && source.line == quoted_.line))
      return;
    quoted_ = source;
    text_ += fmt::format("{:{}}// {}: {}\n", "", 2 * depth_, source.line,
                         comment_text(source.file->line(source.line)));
  }

  Expression operator[](ir::Value value) const {
    return value.is_constant() ? constant_expression(value) : values_[value.id];
  }
  std::string text(ir::Value value) const { return (*this)[value].text; }

  void hold(const Variable& variable, ir::Value value) {
    variables_.hold(variable, value);
    values_[value.id] = {variable.name};
  }

  void store_in_variable(const ir::Inst& inst, const Expression& expression) {
    const ir::Value value = inst.result();
    // What has left a loop stands far from its line.
    if (placement_.is_used_nearby(value) || !kernel_.values[value.id].name.empty()) quote(inst.location);
    const Variable variable = variables_.choose(value, placement_.span(inst).end);
    hold(variable, value);
    // Not const: Clang tries to fold a const variable at each use, in time exponential in a chain of them.
    if (variable.is_new)
      return line("{} {} = {};", register_name(value.type), variable.name, expression.text);
    line("{};", assignment(variable.name, expression));
  }

  void define(const ir::Inst& inst, Expression expression) {
    if (!placement_.is_inline(inst.result())) return store_in_variable(inst, expression);
    values_[inst.result().id] = std::move(expression);
  }

  // An effect, whose result may be wanted.
  void perform(const ir::Inst& inst, const std::string& call) {
    if (inst.results.empty() || !placement_.is_used(inst.result())) return line("{};", call);
    store_in_variable(inst, {call});
  }

  static bool is_variable(const ir::Buffer& buffer) {
    return buffer.space == ir::Space::Private && buffer.constant_count() == 1;
  }

  // A variable whose first access is a store outside all branches and loops is declared by that.
  std::vector<bool> declared_by_stores() const {
    std::vector<bool> is_seen(kernel_.buffers.size()), is_stored_first = is_seen;
    const auto see = [&](const ir::Inst& inst) {
      if (has_offset(inst)) is_seen[inst.buffer()] = true;
    };
    for (const auto& inst : kernel_.body.insts) {
      if (inst->op == Op::Store && !is_seen[inst->buffer()])
        is_stored_first[inst->buffer()] = is_variable(access(*inst).buffer());
      see(*inst);
      for (const ir::Block& region : inst->regions) ir::walk(region, see);
    }
    return is_stored_first;
  }

  void declare_local_arrays() {
    awaits_declaration_ = declared_by_stores();
    for (size_t i = 0; i < kernel_.buffers.size(); ++i) {
      const ir::Buffer& buffer = kernel_.buffers[i];
      if (buffer.space == ir::Space::Global || !(buffer.read || buffer.written) || awaits_declaration_[i])
        continue;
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
    const bool is_long =
        !plan_.is_readable && access(inst).buffer().space == ir::Space::Global && !is_copy(inst.buffer());
    return fmt::format("{} {} {}{}", (*this)[base].within(Rank::Sum), displacement < 0 ? '-' : '+',
                       std::abs(displacement), is_long ? "L" : "");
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
    const Expression loaded{std::move(element)};
    return byte_size(access(inst).buffer().type) < 4 ? cast("int", loaded) : loaded;
  }

  Expression to_element(const ir::Inst& inst, ir::Value value) const {
    const Type type = access(inst).buffer().type;
    return byte_size(type) < 4 ? cast(element_name(type), (*this)[value]) : (*this)[value];
  }

  void store(const ir::Inst& inst) {
    const Expression value = to_element(inst, access(inst).value());
    if (!awaits_declaration_[inst.buffer()]) return line("{};", assignment(element(inst), value));
    awaits_declaration_[inst.buffer()] = false;
    line("{} {} = {};", element_name(access(inst).buffer().type), element(inst), value.text);
  }

  std::string run_type(const ir::Inst& inst, size_t length) const {
    const Type type = access(inst).buffer().type;
    return fmt::format("{}{}", type == Type::I8 ? "char" : element_name(type), length);
  }

  void load_run(const ir::Inst& inst) {
    const std::string type = run_type(inst, inst.results.size());
    const std::string run = variables_.reserve("run");
    line("const {0} {1} = *({2}const {0}*)&{3};", type, run, words_.global, element(inst));
    for (size_t i = 0; i < inst.results.size(); ++i)
      values_[inst.results[i].id] = to_register(inst, run + "." + "xyzw"[i]);
  }

  void store_run(const ir::Inst& inst) {
    const std::string type = run_type(inst, inst.operands.size() - 1);
    const std::string run = variables_.reserve("run");
    std::string lanes;
    for (size_t i = 1; i < inst.operands.size(); ++i)
      lanes += (i > 1 ? ", " : "") + to_element(inst, inst.operands[i]).text;
    line("const {} {} = {{{}}};", type, run, lanes);
    line("*({}{}*)&{} = {};", words_.global, type, element(inst), run);
  }

  const char* space(const ir::Inst& inst) const {
    return access(inst).buffer().space == ir::Space::Shared ? "__local" : "__global";
  }

  void update(const ir::Inst& inst) {
    if (transform::is_fresh_read(inst))
      return perform(inst, fmt::format("atomic_peek({}, &{})", space(inst), element(inst)));
    perform(inst, fmt::format("atomic_{}(&{}, {})", ir::notation::mnemonic(inst.combine), element(inst),
                              text(access(inst).value())));
  }

  void compare_swap(const ir::Inst& inst) {
    const ir::Buffer& buffer = access(inst).buffer();
    perform(inst, fmt::format("compare_swap{}({}, {}, {}, {}, {}, {})", 8 * byte_size(buffer.type),
                              space(inst), element_name(buffer.type), symbols_.buffers[inst.buffer()],
                              offset(inst), text(access(inst).value()), text(access(inst).desired())));
  }

  // All at once, so a variable that another's value names is assigned after that, or else set aside.
  void assign(const std::vector<Assignment>& assignments) {
    std::vector<std::pair<Assignment, Expression>> left;
    for (const Assignment& each : assignments) {
      if (text(each.value) != each.variable) left.emplace_back(each, (*this)[each.value]);
    }
    std::vector<std::string> afterwards;
    while (!left.empty()) {
      const auto free = std::ranges::find_if(left, [&](const auto& one) {
        return std::ranges::none_of(left, [&](const auto& other) {
          return &other != &one && mentions(other.second.text, one.first.variable);
        });
      });
      const auto chosen = free == left.end() ? left.begin() : free;
      const auto& [variable, value] = chosen->first;
      if (value.id >= 0 && placement_.is_inline(value)) quote(kernel_.values[value.id].definition->location);
      if (free == left.end()) {
        const std::string next = variables_.reserve("next_" + variable);
        line("{} {} = {};", register_name(value.type), next, chosen->second.text);
        afterwards.push_back(fmt::format("{} = {};", variable, next));
      } else {
        line("{};", assignment(variable, chosen->second));
      }
      left.erase(chosen);
    }
    for (const std::string& statement : afterwards) line("{}", statement);
  }

  void assign(std::span<const Variable> variables, ir::ValueSpan values) {
    std::vector<Assignment> assignments;
    assignments.reserve(variables.size());
    for (size_t i = 0; i < variables.size(); ++i) assignments.push_back({variables[i].name, values[i]});
    assign(assignments);
  }

  // What `write` prints, as the inside of a pair of braces.
  std::string nested(const std::function<void()>& write, Placement::Span skipped = {}) {
    std::string before = std::exchange(text_, {});
    ++depth_;
    variables_.enter(skipped);
    write();
    variables_.leave();
    --depth_;
    return std::exchange(text_, std::move(before));
  }

  void conditional_expression(const ir::Inst& inst) {
    const ir::IfOp branch{inst};
    for (const ir::Block& side : inst.regions) statements(side);
    define(inst, choice((*this)[branch.condition()], (*this)[branch.then().yields[0]],
                        (*this)[branch.otherwise().yields[0]]));
  }

  void branch(const ir::Inst& inst) {
    std::vector<Variable> results;
    for (const ir::Value result : inst.results) {
      results.push_back(variables_.choose(result, placement_.span(inst).end));
      if (results.back().is_new) line("{} {};", register_name(result.type), results.back().name);
    }
    const auto side = [&](const ir::Block& block, Placement::Span skipped) {
      quoted_ = inst.location;
      return nested([&] { statements(block), assign(results, block.yields); }, skipped);
    };
    const ir::IfOp sides{inst};
    const std::string then = side(sides.then(), placement_.span(sides.otherwise()));
    const std::string otherwise = side(sides.otherwise(), {});
    const Expression condition = (*this)[sides.condition()];
    line("if ({}) {{", then.empty() ? negated(condition).text : condition.text);
    text_ += then.empty() ? otherwise : then;
    text_ += end_of_branch(then.empty() ? "" : otherwise, 2 * depth_);
    for (size_t i = 0; i < results.size(); ++i) hold(results[i], inst.results[i]);
  }

  // A loop's carried values and its results are the same variables.
  std::vector<Variable> declare_carried(const ir::Inst& inst) {
    const ir::LoopOp loop{inst};
    std::vector<Variable> carried;
    std::vector<Assignment> assignments;
    for (const ir::Value value : loop.carried()) {
      const ir::Value start = loop.start()[carried.size()];
      const Variable& variable = carried.emplace_back(variables_.choose(value, placement_.span(inst).begin));
      hold(variable, value);
      if (variable.is_new) {
        line("{} {} = {};", register_name(value.type), variable.name, text(start));
      } else {
        assignments.push_back({variable.name, start});
      }
    }
    assign(assignments);
    return carried;
  }

  void counted_loop(const ir::ForOp& loop, std::span<const Variable> carried) {
    const ir::Value counter = loop.counter();
    variables_.enter();
    const std::string i = variables_.reserve(variables_.wanted_name(counter));
    values_[counter.id] = {i};
    const Limit limit = loop_limit(kernel_, loop);
    const std::string end = (*this)[limit.value].within(Rank::Sum);
    if (plan_.rolled_loops.contains(&loop.inst)) line("#pragma unroll 1");
    line("for ({0} {1} = {2}; {1} {3} {4}; ++{1}) {{", register_name(counter.type), i, text(loop.first()),
         limit.is_included ? "<=" : "<", end);
    const std::string body = nested([&] {
      statements(loop.body());
      assign(carried, loop.next());
      if (limit.is_included && kernel_.range(loop.last()).high >= ir::Interval::of(counter.type).high)
        line("if ({} == {}) break;", i, end);
    });
    text_ += body;
    line("}}");
    variables_.leave();
  }

  void open_loop(const ir::WhileOp& loop, std::span<const Variable> carried) {
    line("while (true) {{");
    const std::string body = nested([&] {
      statements(loop.body());
      Expression again = (*this)[loop.again()];
      if (std::ranges::any_of(
              carried, [&](const Variable& variable) { return mentions(again.text, variable.name); })) {
        const std::string name = variables_.reserve("again");
        line("bool {} = {};", name, std::exchange(again, {name}).text);
      }
      assign(carried, loop.next());
      line("if ({}) break;", negated(again).text);
    });
    text_ += body;
    line("}}");
  }

  void loop(const ir::Inst& inst) {
    const std::vector<Variable> carried = declare_carried(inst);
    quote(inst.location);
    inst.op == Op::For ? counted_loop(ir::ForOp(inst), carried) : open_loop(ir::WhileOp(inst), carried);
    for (size_t i = 0; i < carried.size(); ++i) hold(carried[i], inst.results[i]);
  }

  Expression computed(const ir::Inst& inst) const {
    switch (inst.op) {
      case Op::Param: return {symbols_.params[inst.param()]};
      case Op::GroupId: return cast("int", {std::string(words_.group_id)});
      case Op::GroupCount: return cast("int", {std::string(words_.group_count)});
      case Op::LocalId: return cast("int", {std::string(words_.local_id)});
      case Op::Load: return to_register(inst, element(inst));
      default: break;
    }
    if (!ir::is_arithmetic(inst.op)) unscheduled(inst);
    std::vector<Expression> operands;
    for (const ir::Value operand : named_operands(kernel_, inst)) operands.push_back((*this)[operand]);
    if (placement_.cannot_overflow(inst.result())) return plain_offset(inst, operands);
    if (plan_.is_readable && divides_naturals(kernel_, inst)) return plain_division(inst, operands);
    return plan_.constant_divisions.contains(&inst) ? constant_division(operands[0], inst.operands[1])
                                                    : arithmetic(kernel_, inst, operands);
  }

  std::string warp_call(std::string_view what, const ir::Inst& inst) const {
    std::string arguments;
    for (const ir::Value operand : inst.operands)
      arguments += (arguments.empty() ? "" : ", ") + text(operand);
    return fmt::format("warp_{}({})", what, arguments);
  }

  void effect(const ir::Inst& inst) {
    if (ir::is_loop(inst.op)) return loop(inst);
    if (placement_.is_expression(inst)) return conditional_expression(inst);
    quote(inst.location);
    switch (inst.op) {
      case Op::Store: return store(inst);
      case Op::LoadRun: return load_run(inst);
      case Op::StoreRun: return store_run(inst);
      case Op::Update: return update(inst);
      case Op::CompareSwap: return compare_swap(inst);
      case Op::Shuffle: return perform(inst, warp_call("shuffle", inst));
      case Op::Tally: return perform(inst, warp_call("tally", inst));
      case Op::If: return branch(inst);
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
      if (!ir::is_pure(inst->op) && inst->op != Op::Load) {
        effect(*inst);
      } else if (placement_.is_used(inst->result())) {
        define(*inst, computed(*inst));
      }
    }
  }

  const gpu::LaunchPlan& plan_;
  const ir::Kernel& kernel_;
  Symbols symbols_;
  const Keywords& words_;
  Placement placement_;
  Variables variables_;
  std::vector<Expression> values_;
  std::vector<bool> awaits_declaration_;  // By buffer.
  std::string text_;
  int depth_ = 1;
  Location quoted_;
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
