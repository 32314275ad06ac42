#include "compiler/infer/loop_interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/infer/loop_inputs.h"
#include "compiler/infer/static_inputs.h"
#include "compiler/ir/rewriter.h"
#include "compiler/loops/parallelise.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using loops::Carried;
using Source = ParamSource::Kind;

// The nearest other number, upwards for 1 and downwards for -1.
Value next_to(ir::Builder& b, Value number, int direction) {
  if (is_integer(number.type)) return b.add(number, direction);
  const Type type = byte_size(number.type) == 4 ? Type::I32 : Type::I64;
  const Value bits = b.bitcast(number, type);
  const Value moved =
      b.select(b.op(Op::Lt, bits, ir::zero(type)), b.add(bits, -direction), b.add(bits, direction));
  const double least = type == Type::I32 ? 0x1p-149 : 0x1p-1074;
  return b.select(b.op(Op::Eq, number, ir::zero(number.type)), ir::real(direction * least, number.type),
                  b.bitcast(moved, number.type));
}

void renumber(Count& count, const std::function<void(ir::Size&)>& change) {
  change(count.size);
  for (Count& operand : count.operands) renumber(operand, change);
}

class InterfaceMaker {
 public:
  InterfaceMaker(Nest& nest, const LoweredLoop& loop, const ast::Function& function, bool finds_place)
      : nest_(nest), plan_(nest.verdict.plan), loop_(loop), function_(function), finds_place_(finds_place) {}

  StaticKernel make() {
    for (Carried& carried : plan_.carried) carried.is_mark = false;
    for (ir::Site& site : nest_.kernel.sites) {
      if (site.kind == ir::Site::Kind::Doubt)
        site.pieces = {"the exported loop does not hold for these sizes or values"};
    }
    describe_grid();
    parallel_ = loops::parallelise(nest_.kernel, nest_.verdict);
    lowered_.inputs = loop_.inputs;
    sources_ = nest_.sources;
    for (int d = 0; d < std::ssize(plan_.axes); ++d) sources_.push_back({Source::GridExtent, -1, d});
    if (finds_place_) take_extreme();
    for (const LoweredLoop::Export& variable : loop_.exports) give(variable);
    finish_kernel();
    note_grid();
    note_constants();
    result_.assumptions.insert(result_.assumptions.end(), notes_.begin(), notes_.end());
    result_.kernel = ir::clone(lowered_.kernel);
    return std::move(result_);
  }

 private:
  void describe_grid() {
    const analysis::Outline outline(nest_.kernel);
    analysis::Prover prover(outline, {});
    result_.loops.resize(plan_.axes.size());
    for (loops::NestPlan::Axis& axis : plan_.axes) {
      const Location at = axis.loop->location;
      const auto counter = std::ranges::find(loop_.counters, at, &LoweredLoop::Counter::loop);
      const GridLoop& loop =
          result_.loops[axis.dimension] = {counter == loop_.counters.end() ? "" : counter->variable, at.line,
                                           lower::count_of(prover, *axis.loop)};
      if (loop.count || axis.wrong_extent >= 0) continue;
      axis.wrong_extent = static_cast<int>(nest_.kernel.sites.size());
      nest_.kernel.sites.push_back(
          {ir::Site::Kind::Message,
           at,
           {fmt::format("grid{} is not the number of this loop's iterations", axis.dimension)}});
    }
  }

  const Carried& search() const {
    return *std::ranges::find(plan_.carried, Carried::Kind::Best, &Carried::kind);
  }

  // The parameter for the value to beat follows the grid's; see loops::parallelise().
  void take_extreme() {
    const std::string name = loops::carried_name(nest_.kernel, search());
    ir::Param& param = parallel_.params[sources_.size()];
    param = {name, param.type, ir::Interval::of(param.type)};
    sources_.push_back({Source::Real, static_cast<int>(lowered_.inputs.size())});
    lowered_.inputs.push_back({{.name = name}, {Facts::Kind::Number, param.type}});
    notes_.push_back(
        fmt::format("launch it after `{}`, with the `{}` that the loop leaves", parallel_.name, name));
    if (search().first_wins)
      notes_.push_back(fmt::format("leave it out if the loop has not changed `{}`", name));
    parallel_.name += "_where";
  }

  Value value_to_beat(ir::Rewriter& r, const ir::Inst& param) const {
    const Type type = param.result().type;
    if (!finds_place_) return ir::constant(ir::identity(search().combine, type));
    const Value extreme = r.copy(param).front();
    return search().first_wins ? next_to(r.b, extreme, search().combine == Op::Max ? -1 : 1) : extreme;
  }

  // Which of the nest's results a part of a variable is, or -1.
  int carrier(Value part) const {
    const ir::Kernel& kernel = nest_.kernel;
    for (const auto& inst : kernel.body.insts) {
      if (inst->op != Op::Reduce || part.id < 0 || inst->output() != loop_.outputs_of_values.at(part.id))
        continue;
      Value value = inst->operands[0];
      if (const ir::Inst* cast =
              kernel.definition(value, part.type == Type::Bool ? Op::Convert : Op::Bitcast))
        value = cast->operands[0];
      if (kernel.definition(value) == plan_.nest)
        return static_cast<int>(ir::result_index(*plan_.nest, value));
    }
    return -1;
  }

  // Whether the parts are combined alike, and so are one result.
  bool give(const std::string& name, Type type, int length, std::span<const Value> parts) {
    std::vector<int> carriers;
    for (const Value part : parts) carriers.push_back(carrier(part));
    const auto way = [&](int i) { return std::pair(plan_.carried[i].kind, plan_.carried[i].combine); };
    if (std::ranges::any_of(carriers, [&](int i) { return i < 0 || way(i) != way(carriers[0]); }))
      return false;
    const bool is_winner = plan_.carried[carriers[0]].kind == Carried::Kind::Winner;
    if (is_winner && !finds_place_)
      notes_.push_back(fmt::format("`{}_where` then gives `{}`", parallel_.name, name));
    if (is_winner != finds_place_) return true;
    const bool is_assigned = is_winner || plan_.carried[carriers[0]].kind == Carried::Kind::Last;
    lowered_.results.push_back({type, static_cast<int>(outputs_.size()), length, is_assigned});
    for (const int i : carriers) {
      int first = 0;
      for (int k = 0; k < i; ++k) first += loops::output_count(plan_.carried[k], plan_.nest->results[k].type);
      for (int k = 0; k < (is_assigned ? loops::output_count(plan_.carried[i], parts[0].type) : 1); ++k) {
        parallel_.outputs[first + k].name = name;
        outputs_.push_back(first + k);
      }
    }
    notes_.push_back(
        is_assigned
            ? fmt::format("the output `{}` is the last value that an iteration assigns, if any does", name)
            : fmt::format("the loop leaves in `{}` its earlier value and the output, combined by {}", name,
                          ir::op_name(plan_.carried[carriers[0]].combine)));
    return true;
  }

  void give(const std::string& name, const Symbol& value) {
    for (size_t i = 0; value.is(Symbol::Kind::Instance) && i < value.members.size(); ++i)
      give(name + "." + value.of_class->fields[i].name, value.members[i]);
    if (value.is(Symbol::Kind::Instance)) return;
    ir::Values parts;
    for (const Element& item : value.items) {
      parts.push_back(item.real);
      if (item.imag) parts.push_back(item.imag);
    }
    const int length = value.is(Symbol::Kind::Vector) ? static_cast<int>(value.items.size()) : 0;
    if (!parts.empty() && give(name, value.type, length, parts)) return;
    if (length == 0)
      notes_.push_back(fmt::format("the kernel does not give what the loop leaves in `{}`", name));
    for (int i = 0; i < length; ++i) give(fmt::format("{}[{}]", name, i), Symbol::of(value.items[i]));
  }

  void give(const LoweredLoop::Export& variable) {
    give(variable.slot < 0 ? input_name(loop_.inputs, variable.field) : function_.slot_names[variable.slot],
         variable.value);
  }

  // What stands for the parameter of a grid's extent, which may be an array's extent or a constant.
  ir::Size meaning(int param) const {
    const int dimension = param - static_cast<int>(nest_.sources.size());
    if (!result_.loops[dimension].count) return {1, param};
    const Count& count = *result_.loops[dimension].count;
    const bool is_extent = count.size.is_constant() || nest_.sources[count.size.param].kind == Source::Extent;
    return count.operands.empty() && is_extent ? count.size : ir::Size{1, param};
  }

  // The kernel with only the outputs that are results.
  ir::Kernel with_results() const {
    ir::Interface interface = parallel_;
    interface.outputs.clear();
    for (const int output : outputs_) interface.outputs.push_back(parallel_.outputs[output]);
    for (ir::Size& extent : interface.grid) {
      interface.params[extent.param].range = {1, 1 << 30};
      extent = meaning(extent.param);
    }
    const int first_extent = static_cast<int>(nest_.sources.size());
    const int to_beat = first_extent + static_cast<int>(plan_.axes.size());
    return ir::rewrite_as_written(
        parallel_, interface, [&](ir::Rewriter& r, const ir::Inst& inst) -> ir::Values {
          if (inst.op == Op::Param && inst.param() >= first_extent) {
            if (inst.param() < to_beat) return {r.b.size(meaning(inst.param()))};
            return {inst.param() == to_beat ? value_to_beat(r, inst) : ir::integer(finds_place_)};
          }
          if (inst.op != Op::Reduce) return r.copy(inst);
          const auto kept = std::ranges::find(outputs_, inst.output());
          if (kept != outputs_.end())
            r.b.effect(Op::Reduce, static_cast<int>(kept - outputs_.begin()), r[inst.operands]);
          return {};
        });
  }

  std::set<int> needed_params(const ir::Kernel& kernel) const {
    std::set<int> needed;
    ir::walk(kernel.body, [&](const ir::Inst& inst) {
      if (inst.op == Op::Param) needed.insert(inst.param());
    });
    for (const ir::Size& extent : kernel.grid) needed.insert(extent.param);
    for (const ir::Buffer& buffer : kernel.buffers) {
      for (const ir::Size& extent : buffer.extents)
        needed.insert(buffer.read || buffer.written ? extent.param : -1);
    }
    for (const GridLoop& loop : result_.loops) note_params(loop.count.value_or(Count{}), needed);
    needed.erase(-1);
    return needed;
  }

  // Leaves out the parameters and the arrays that nothing needs.
  void finish_kernel() {
    const ir::Kernel kernel = with_results();
    ir::Interface interface = kernel;
    interface.params.clear();
    std::map<int, int> places;
    for (const int param : needed_params(kernel)) {
      places[param] = static_cast<int>(interface.params.size());
      interface.params.push_back(kernel.params[param]);
      lowered_.params.push_back(sources_[param]);
    }
    const auto move = [&](ir::Size& size) {
      size.param = places.contains(size.param) ? places[size.param] : -1;
    };
    change_sizes(interface, move);
    for (GridLoop& loop : result_.loops) {
      if (loop.count) renumber(*loop.count, move);
    }
    lowered_.kernel = ir::rewrite_as_written(kernel, interface, [&](ir::Rewriter& r, const ir::Inst& inst) {
      return inst.op == Op::Param ? ir::Values{r.b.leaf(Op::Param, places.at(inst.param()))} : r.copy(inst);
    });
    lowered_.buffer_inputs = loop_.buffer_inputs;
    lowered_.buffer_inputs.resize(kernel.buffers.size(), -1);
    for (size_t i = 0; i < kernel.buffers.size(); ++i) {
      if (!kernel.buffers[i].read && !kernel.buffers[i].written) lowered_.buffer_inputs[i] = -1;
    }
  }

  void note_grid() {
    std::vector<std::string> names;
    names.reserve(lowered_.kernel.params.size());
    for (const ir::Param& param : lowered_.kernel.params) names.push_back(param.name);
    for (size_t d = 0; d < result_.loops.size(); ++d) {
      const GridLoop& loop = result_.loops[d];
      const ir::Size extent = lowered_.kernel.grid[d];
      const bool is_given = !extent.is_constant() && lowered_.params[extent.param].kind == Source::GridExtent;
      const std::string count = loop.count ? count_text(*loop.count, names) : "";
      result_.assumptions.push_back(
          fmt::format("the grid has {}{}{} positions for the iterations {}on line {}",
                      is_given ? names[extent.param] : "", is_given && loop.count ? " = " : "", count,
                      loop.variable.empty() ? "" : "of `" + loop.variable + "` ", loop.line));
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const ir::Param& param = lowered_.kernel.params[i];
      if (!is_integer(param.type)) continue;
      if (param.range.low > 1)
        notes_.push_back(fmt::format("`{}` is at least {}", names[i], param.range.low));
      if (param.range.high > UINT16_MAX / 4 && param.range.high < (1 << 29))
        notes_.push_back(fmt::format("`{}` is at most {}{}", names[i], param.range.high,
                                     param.range.low < 0 ? " in magnitude" : ""));
    }
  }

  void note_constants() {
    for (int i = 0; i < std::ssize(nest_.sources); ++i) {
      const ParamSource& source = nest_.sources[i];
      if (!source.pinned || source.kind == Source::Extent) continue;
      const Path& path = loop_.inputs[source.input].path;
      const auto is_it = [&](const ir::Output& output) { return output.name == path.name; };
      if (std::ranges::any_of(lowered_.kernel.outputs, is_it)) continue;
      result_.assumptions.push_back(
          fmt::format("`{}` is {}", param_text(loop_, i),
                      Number::of_integer(*source.pinned, loop_.kernel.params[i].type).text()));
    }
    std::ranges::move(shared_inputs(loop_.inputs), std::back_inserter(result_.assumptions));
  }

  Nest& nest_;
  loops::NestPlan& plan_;
  const LoweredLoop& loop_;
  const ast::Function& function_;
  bool finds_place_;
  ir::Kernel parallel_;
  std::vector<ParamSource> sources_;  // Of its parameters.
  std::vector<int> outputs_;          // Those of `parallel_` that are kept.
  std::vector<std::string> notes_;
  StaticKernel result_;
  Lowered& lowered_ = result_.lowered;
};

}  // namespace

StaticKernel with_interface(Nest& nest, const LoweredLoop& loop, const ast::Function& function,
                            bool finds_place) {
  return InterfaceMaker(nest, loop, function, finds_place).make();
}

}  // namespace qc::lower
