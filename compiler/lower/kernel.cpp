#include "compiler/lower/kernel.h"

#include <algorithm>
#include <set>

#include "compiler/ir/ownership.h"
#include "compiler/ir/position.h"
#include "compiler/lower/lowering.h"
#include "compiler/lower/specialise.h"
#include "compiler/sema/arity.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ast::StmtKind;
using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

const ast::Expr& variable_of(const ast::Expr& target) {
  return target.kind == ExprKind::Index ? *target.operands[0] : target;
}

struct Output {
  const ast::Parameter* declaration;
  Symbol form;               // Zeros of its type and shape.
  std::optional<Fn> update;  // None if it is only assigned.
  int marks = -1;            // For an assigned one, the slot that says which items this position assigned.
  int first = 0;
};

// Adds to the language of Lowering what only a kernel's own body has: launch parameters and outputs.
class KernelLowering : public Lowering {
 public:
  KernelLowering(Program& program, Host& host, Deferral& deferral, const KernelRequest& request)
      : Lowering(program, host, deferral, {.ordered = request.ordered, .wide = request.wide}, request.scalar,
                 false),
        request_(request) {
    is_checked_ = request.is_checked;
    checks_nan_ = request.checks_nan;
    faults_carry_values_ = !request.is_exported;
  }

  Lowered lower() {
    const Symbol callee = inputs.resolve({.name = "kernel"});
    const Callable::Overload& overload = find_kernel(callee);
    const ast::Function& function = instantiated(*overload.function);
    b.kernel().name = function.name.empty() ? "lambda" : function.name;
    b.location = b.kernel().location = function.location;
    for (int d = 0; d < request_.grid.rank; ++d) {
      b.kernel().grid.push_back(inputs.grid_extent(d, request_.grid[d]));
      if (request_.block.rank > 0) b.kernel().block.push_back(request_.block[d]);
    }
    for (const ast::Parameter& declaration : function.outputs) declare_output(declaration);
    find_updates(function.body);

    // An output with no declared type takes that of its updates, so the body is lowered until those are
    // stable.
    ir::Inst whole{.op = Op::If, .operands = {ir::boolean(true)}};
    do {
      outputs_changed_ = false;
      whole.regions = std::vector<ir::Block>(2);
      Frame frame(function);
      bind_captures(frame, callee, overload);
      b.enter(whole.regions[0], false);
      within(frame, [&] { lower_body(function); });
      b.leave();
    } while (outputs_changed_);
    b.append(std::move(whole));

    if (!arrays.split_updates().empty()) {
      for (const ir::Size extent : std::vector(b.kernel().grid)) inputs.is_one(extent);
    }
    Lowered lowered = inputs.finish();
    if (!arrays.split_updates().empty()) order_split_updates(lowered);
    for (const Output& output : outputs_) {
      const int length = output.form.is(Kind::Number) ? 0 : static_cast<int>(output.form.items.size());
      lowered.results.push_back({output.form.type, output.first, length, !output.update});
    }
    return lowered;
  }

 private:
  const Callable::Overload& find_kernel(const Symbol& callee) const {
    if (!callee.is(Kind::Function) || callee.callable->overloads.empty()) {
      fail(request_.location, "the last argument of a launch must be a kernel, not {}", callee.description());
    }
    std::string expected;
    for (const Callable::Overload& overload : callee.callable->overloads) {
      int most = 0;
      int least = 0;
      expected.clear();
      for (const ast::Parameter& parameter : overload.function->parameters) {
        if (is_launch_parameter(parameter.name)) continue;
        expected += (most++ ? ", " : "") + parameter.name;
        if (!parameter.default_value) least = most;
      }
      if (request_.argument_count >= least && request_.argument_count <= most) return overload;
      expected = fmt::format("{} argument{}{}", most, most == 1 ? "" : "s",
                             most ? fmt::format(" ({})", expected) : "");
    }
    const std::string& name = callee.callable->name;
    fail(request_.location, "the kernel{} takes {}, but the launch gives it {}",
         name.empty() ? "" : fmt::format(" `{}`", name), expected, request_.argument_count);
  }

  const ast::Function& instantiated(const ast::Function& kernel) {
    if (kernel.generics.empty()) return kernel;
    std::vector<ArgumentType> types;
    int root = 0;
    for (const ast::Parameter& parameter : kernel.parameters) {
      const bool is_given = !is_launch_parameter(parameter.name) && ++root <= request_.argument_count;
      types.push_back(is_given ? type_of(inputs.resolve({.index = root, .name = parameter.name}))
                               : ArgumentType{});
    }
    return program_.instantiate(kernel, types);
  }

  // Positions that may meet in such an update take turns.
  void order_split_updates(Lowered& lowered) const {
    const ir::Kernel kernel = specialise(lowered.kernel, lowered.params);
    const ir::Dependence changes = ir::Dependence::within_launch(kernel);
    for (const auto& [buffer, location] : arrays.split_updates()) {
      if (ir::is_partitioned(kernel, changes, buffer)) continue;
      if (!kernel.block.empty()) {
        throw Error(
            location,
            "in a kernel with blocks, a complex element that positions may share takes only += and -=",
            "if each position has its own element, assign it: `z[i] = z[i] * w`");
      }
      lowered.kernel.ordered = true;
    }
  }

  void declare_output(const ast::Parameter& declaration) {
    const ast::TypeSpec& type = declaration.type;
    const bool is_vector = type.kind == ast::TypeSpec::Kind::Array && type.length > 0;
    if (type.kind > ast::TypeSpec::Kind::Number && !is_vector) {
      throw Error(declaration.location, "a kernel's output is a number or a fixed vector such as vec3",
                  "pass the array as an argument and write to it");
    }
    const Element zero =
        Element::of(Number::of_integer(0, is_declared(declaration) ? type.element_for(scalar_) : Type::I32));
    outputs_.push_back({&declaration, is_vector
                                          ? arrays.of_items({type.length}, std::vector(type.length, zero))
                                          : Symbol::of(zero)});
  }

  static bool is_declared(const ast::Parameter& output) {
    return output.type.kind != ast::TypeSpec::Kind::Any;
  }

  Output* output_named(const ast::Expr& name) {
    if (name.kind != ExprKind::Name || frames_.size() > 1) return nullptr;
    const auto found = std::find_if(outputs_.begin(), outputs_.end(),
                                    [&](const Output& o) { return o.declaration->slot == name.slot; });
    return found == outputs_.end() ? nullptr : &*found;
  }

  void find_updates(const ast::Body& body) {
    for (const auto& stmt : body) {
      for (const ast::Body& inner : stmt->bodies) find_updates(inner);
      Output* output =
          stmt->kind == StmtKind::Update ? output_named(variable_of(*stmt->targets[0])) : nullptr;
      if (!output) continue;
      if (!reduction_op(stmt->fn) ||
          (output->update && reduction_op(*output->update) != reduction_op(stmt->fn))) {
        fail(stmt->location, "the output `{}` must be updated with just one of += -= *= ^^= __= |= &= ~=",
             output->declaration->name);
      }
      output->update = stmt->fn;
    }
  }

  void lower_body(const ast::Function& function) {
    int next_argument = 1;
    for (const ast::Parameter& parameter : function.parameters) {
      try {
        Symbol value = is_launch_parameter(parameter.name) ? launch_parameter(parameter)
                       : next_argument <= request_.argument_count
                           ? inputs.resolve({.index = next_argument++, .name = parameter.name})
                           : evaluate(*parameter.default_value);
        frame().slots[parameter.slot] = coerce(std::move(value), parameter.type, parameter.name);
      } catch (Error& error) {
        if (!error.first().location)
          error.first().location = request_.location ? request_.location : parameter.location;
        throw;
      }
    }
    b.kernel().outputs.clear();
    for (Output& output : outputs_) begin_output(output);
    Lowering::run(function.body);
    if (function.result) run_result(*function.result);
    for (Output& output : outputs_) {
      if (!output.update) end_assigned_output(output);
    }
  }

  Symbol launch_parameter(const ast::Parameter& parameter) {
    const std::vector<ir::Size> grid = b.kernel().grid;
    const int rank = static_cast<int>(grid.size());
    const auto coordinate = [&](int d) {
      const std::string& name = parameter.name;
      if (d >= rank) return ir::integer(name == "blkdim" || name == "blkcnt");
      if (name == "pos") return b.name(b.leaf(Op::Position, d), rank == 1 ? "pos" : fmt::format("pos{}", d));
      const Value block = ir::integer(b.kernel().block[d]);
      if (name == "blkpos") return b.leaf(Op::BlockPosition, d);
      return name == "blkdim"
                 ? block
                 : b.op(Op::Div, name == "blkidx" ? b.leaf(Op::Position, d) : b.size(grid[d]), block);
    };
    // In Quasar, the grid `size(v)` of a vector has one dimension.
    const auto is_line = [&] {
      return rank == 1 || (rank == 2 && program_.is_quasar(frame().function) && inputs.is_one(grid[0]));
    };
    if (parameter.type.kind == ast::TypeSpec::Kind::Number ||
        (parameter.type.kind == ast::TypeSpec::Kind::Any && is_line())) {
      return Symbol::of(coordinate(rank == 2 && inputs.is_one(grid[0]) ? 1 : 0));
    }
    return arrays.build({parameter.type.length > 0 ? parameter.type.length : rank},
                        [&](Value d) { return Element::of(coordinate(static_cast<int>(d.bits))); });
  }

  void begin_output(Output& output) {
    std::vector<ir::Output>& outputs = b.kernel().outputs;
    const Type type = ir::register_type(output.form.type);
    const size_t parts = output.form.items.size() * (is_complex(output.form.type) ? 2 : 1);
    output.first = static_cast<int>(outputs.size());
    if (output.update) {
      outputs.insert(outputs.end(), parts, {output.declaration->name, type, *reduction_op(*output.update)});
      return;
    }
    outputs.insert(outputs.end(), parts * byte_size(type) / 4,
                   {output.declaration->name, Type::I64, Op::Max});
    frame().slots[output.declaration->slot] = output.form;
    output.marks = static_cast<int>(frame().slots.size());
    frame().slots.push_back(marks(output, false));
  }

  Symbol marks(const Output& output, bool value) {
    return arrays.build(output.form.shape, [&](Value) { return Element::of(ir::boolean(value)); });
  }

  // Whether the output can take `value` as it is; if not, it is widened for the next attempt.
  bool admits(Output& output, const Symbol& value) {
    if (is_declared(*output.declaration)) return true;
    const Symbol wider = merger_.form(output.form, value);
    if (wider.is(Kind::Conflict)) fail("the output `{}` is {}", output.declaration->name, wider.text);
    if (wider.type == output.form.type && wider.shape == output.form.shape) return true;
    const Element zero = Element::of(Number::of_integer(0, wider.type));
    output.form = arrays.of_items(wider.shape, std::vector(wider.shape.count(), zero));
    outputs_changed_ = true;
    return false;
  }

  void end_assigned_output(Output& output) {
    const Symbol value = frame().slots[output.declaration->slot];
    if (outputs_changed_ || !admits(output, value)) return;
    const Value rank =
        b.op(Op::Min, ir::position_rank(b), ir::integer(ir::Interval::of(Type::I32).high, Type::I64));
    int next = output.first;
    for (int64_t i = 0; i < output.form.shape.count(); ++i) {
      const Element item = convert(b, arrays.item(value, ir::integer(i)), output.form.type);
      b.when(truth(b, arrays.item(frame().slots[output.marks], ir::integer(i))), [&] {
        for (const Value part : {item.real, item.imag}) {
          for (int half = 0; part && half < byte_size(part.type) / 4; ++half) {
            const Value bits =
                b.convert(b.bitcast(part, byte_size(part.type) == 4 ? Type::U32 : Type::U64), Type::U64);
            const Value word = b.convert(b.op(Op::Shr, bits, ir::integer(32L * half, Type::U64)), Type::U32);
            b.effect(Op::Reduce, next++, {b.add(b.mul(rank, int64_t{1} << 32), b.convert(word, Type::I64))});
          }
        }
      });
    }
  }

  void reduce_into(Output& output, const ast::Stmt& stmt) {
    const ast::Expr& target = *stmt.targets[0];
    Symbol value = evaluate(*stmt.value);
    if (stmt.fn == Fn::Sub) value = arrays.stored(arrays.map(Fn::Neg, {value}));
    if (outputs_changed_ || !admits(output, value)) return;
    const Type type = output.form.type;
    const Op combine = *reduction_op(stmt.fn);
    if ((is_complex(type) && combine != Op::Add) || (!is_integer(type) && combine >= Op::And)) {
      fail(stmt.location, "an output of type {} cannot be updated with this operator",
           type_name(type, scalar_));
    }
    const int64_t count = output.form.shape.count();
    if (target.kind == ExprKind::Index) {
      const Element neutral = Element::of(ir::constant(ir::identity(combine, ir::register_type(type))));
      Symbol spread = arrays.build(output.form.shape, [&](Value) { return convert(b, neutral, type); });
      write_selection(spread, target, std::nullopt, value);
      value = spread;
    } else if (!value.is(Kind::Number) && arrays.fixed_shape(value).count() != count) {
      fail(stmt.location, "the output `{}` is {}, but this is {}", output.declaration->name,
           output.form.description(), value.description());
    }
    int next = output.first;
    for (int64_t i = 0; i < count; ++i) {
      const Element item = convert(b, arrays.item(value, ir::integer(i)), type);
      b.effect(Op::Reduce, next++, {item.real});
      if (item.imag) b.effect(Op::Reduce, next++, {item.imag});
    }
  }

  void run(const ast::Stmt& stmt) override {
    if (stmt.kind == StmtKind::Update) {
      Output* output = output_named(variable_of(*stmt.targets[0]));
      return output ? at(stmt.location, [&] { reduce_into(*output, stmt); }) : Lowering::run(stmt);
    }
    Lowering::run(stmt);
    if (stmt.kind != StmtKind::Assign && stmt.kind != StmtKind::Unpack) return;
    for (const ast::ExprPtr& target : stmt.targets) {
      const Output* output = output_named(variable_of(*target));
      if (!output) continue;
      if (output->update) {
        throw Error(stmt.location,
                    fmt::format("the output `{}` is both assigned and updated", output->declaration->name),
                    "an output starts at its operator's identity, so remove the assignment");
      }
      Symbol assigned = target->kind == ExprKind::Name ? marks(*output, true) : frame().slots[output->marks];
      if (target->kind == ExprKind::Index)
        write_selection(assigned, *target, std::nullopt, Symbol::of(ir::boolean(true)));
      frame().slots[output->marks] = assigned;
    }
  }

  bool is_result(int slot) const override {
    return std::ranges::any_of(outputs_,
                               [&](const Output& output) { return output.declaration->slot == slot; });
  }

  Symbol variable(const ast::Expr& name) override {
    if (const Output* output = output_named(name); output && output->update) {
      throw Error({}, fmt::format("the output `{}` is a reduction, so the kernel cannot read it", name.text),
                  "keep a local variable, and update the output with it");
    }
    return Lowering::variable(name);
  }

  const KernelRequest& request_;
  std::vector<Output> outputs_;
  bool outputs_changed_ = false;
};

class BlockSearch {
 public:
  explicit BlockSearch(Program& program) : program_(program) {}

  bool in(const ast::Function& function) {
    if (!seen_.insert(&function).second) return false;
    return in(function.body, function) || (function.result && in(*function.result, function));
  }

 private:
  bool in(const ast::Body& body, const ast::Function& owner) {
    return std::any_of(body.begin(), body.end(), [&](const auto& stmt) {
      return stmt->kind == StmtKind::Barrier || (stmt->value && in(*stmt->value, owner)) ||
             (stmt->function && in(*stmt->function)) ||
             std::any_of(stmt->bodies.begin(), stmt->bodies.end(),
                         [&](const ast::Body& inner) { return in(inner, owner); });
    });
  }

  bool in(const ast::Expr& expr, const ast::Function& owner) {
    const ExprKind called = expr.kind == ExprKind::Call ? expr.operands[0]->kind : expr.kind;
    if (expr.kind == ExprKind::Call && (called == ExprKind::Name || called == ExprKind::Field)) {
      const std::string& name = expr.operands[0]->text;
      if (called == ExprKind::Name && (name == "shared" || name == "shared_zeros")) return true;
      for (const ast::Function* callee : program_.find_function(*owner.module, name)) {
        if (!callee->location.file->is_library && in(*callee)) return true;
      }
    }
    return std::any_of(expr.operands.begin(), expr.operands.end(),
                       [&](const auto& operand) { return in(*operand, owner); });
  }

  Program& program_;
  std::set<const ast::Function*> seen_;
};

}  // namespace

Lowered lower_kernel(Program& program, Host& host, const KernelRequest& request) {
  Lowered lowered;
  bool has_split_call = false;
  const auto lower = [&](bool splits_calls) {
    Deferral deferral;
    deferral.retry(host, false, [&] {
      KernelLowering lowering(program, host, deferral, request);
      lowering.splits_calls = splits_calls;
      try {
        lowered = lowering.lower();
      } catch (const Error&) {
        has_split_call = lowering.has_split_call;
        throw;
      }
    });
    return std::move(lowered);
  };
  try {
    return lower(true);
  } catch (const Error&) {
    if (!has_split_call) throw;
  }
  // The overloads cannot share a kernel, and there is no interpreter to fall back on: the wider type decides.
  host.restart();
  return lower(false);
}

bool uses_blocks(Program& program, const ast::Function& kernel) {
  const auto is_of_block = [](const ast::Parameter& p) {
    return is_launch_parameter(p.name) && p.name != "pos";
  };
  return std::any_of(kernel.parameters.begin(), kernel.parameters.end(), is_of_block) ||
         BlockSearch(program).in(kernel);
}

}  // namespace qc::lower
