#include "compiler/lower/inputs.h"

#include <algorithm>

#include "compiler/ir/rewriter.h"
#include "compiler/support/error.h"
#include "compiler/support/extent_limit.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using Source = ParamSource::Kind;

}  // namespace

int Inputs::inspect(const Path& path) {
  for (size_t i = 0; i < lowered_.inputs.size(); ++i) {
    const Path& known = lowered_.inputs[i].path;
    const bool same_global = path.kind == Path::Kind::Global && known.kind == path.kind &&
                             known.function->module == path.function->module && known.index == path.index;
    if (known == path || same_global) return static_cast<int>(i);
  }
  lowered_.inputs.push_back({path, host_.inspect(path)});
  homes_.push_back(-1);
  return static_cast<int>(homes_.size()) - 1;
}

Symbol Inputs::resolve(const Path& path) {
  const int input = inspect(path);
  switch (facts(input).kind) {
    case Facts::Kind::Undefined: return {};
    case Facts::Kind::Number: return number(input);
    case Facts::Kind::Array: return array(facts(input).same_as < 0 ? input : facts(input).same_as);
    case Facts::Kind::Function: return function(input);
    case Facts::Kind::String:
      return {.kind = Symbol::Kind::String,
              .input = facts(input).same_as < 0 ? input : facts(input).same_as,
              .text = facts(input).text};
    default: return object(facts(input).same_as < 0 ? input : facts(input).same_as);
  }
}

std::string input_name(std::span<const Input> inputs, int input) {
  const Path& path = inputs[input].path;
  if (path.kind == Path::Kind::Item)
    return fmt::format("{}[{}]", input_name(inputs, path.parent), path.index);
  const bool is_part = path.kind == Path::Kind::Field || path.kind == Path::Kind::Column;
  return is_part ? input_name(inputs, path.parent) + "." + path.name : path.name;
}

Symbol Inputs::object(int input) const {
  const ast::Class* own = facts(input).of_class;
  if (facts(input).kind == Facts::Kind::Instances) {
    Symbol array{.kind = Symbol::Kind::Instances, .of_class = own, .input = input};
    for (int i = 0; i < std::ssize(own->columns); ++i)
      array.members.push_back(Symbol::pending({Path::Kind::Column, input, i, nullptr, own->columns[i].name}));
    return array;
  }
  const bool is_shared =
      !own || own->kind == ast::Class::Kind::Dynamic || (is_host_ && own->kind == ast::Class::Kind::Mutable);
  return is_shared ? Symbol{.kind = Symbol::Kind::Record, .of_class = own, .input = input} : instance(input);
}

Symbol Inputs::instance(int input) const {
  Symbol value{.kind = Symbol::Kind::Instance, .of_class = facts(input).of_class, .input = input};
  for (const ast::Parameter& field : value.of_class->fields)
    value.members.push_back(
        Symbol::pending({.kind = Path::Kind::Field, .parent = input, .name = field.name}));
  return value;
}

void Inputs::widen(int input, Type type) {
  host_.widen(input, type);
  throw Widened{};
}

int Inputs::add_param(ir::Param param, ParamSource source) {
  lowered_.params.push_back(source);
  return b.add_param(std::move(param));
}

Symbol Inputs::number(int input) {
  const Facts& known = facts(input);
  const Type type = ir::register_type(known.type);
  if (homes_[input] < 0) {
    ParamSource real{Source::Real, input};
    ParamSource imag{Source::Imag, input};
    if (known.number) {
      real.value = Number::of_integer(known.number->integer, type);
      imag.value = Number::of_real(known.number->imag, type);
    }
    const std::string name = input_name(lowered_.inputs, input);
    homes_[input] = add_param({name, type, ir::Interval::of(known.type)}, real);
    if (is_complex(known.type)) add_param({name + "_imag", type}, imag);
  }
  Element element{known.type, b.leaf(ir::Op::Param, homes_[input])};
  if (is_complex(known.type)) element.imag = b.leaf(ir::Op::Param, homes_[input] + 1);
  if (known.type == Type::Bool) element.real = b.op(ir::Op::Ne, element.real, ir::integer(0));
  return Symbol::of(element);
}

ir::Size Inputs::extent(const std::string& name, ParamSource source, int64_t actual) {
  ir::Interval range{1, ir::Interval::of(Type::I32).high};
  if (actual >= 0) {
    source.value = Number::of_integer(actual);
    range.high = extent_limit(actual);
  } else {
    range.high = int64_t{1} << 30;
  }
  if (actual == 0) source.pinned = 0;
  const int param = add_param({name, Type::I32, actual == 0 ? ir::Interval{0, 0} : range}, source);
  return actual == 0 ? ir::Size{0} : ir::Size{1, param};
}

ir::Size Inputs::grid_extent(int dimension, int64_t actual) {
  return extent(fmt::format("grid{}", dimension), {Source::GridExtent, -1, dimension},
                actual == 0 ? 1 : actual);
}

Symbol Inputs::array(int input) {
  const Facts& known = facts(input);
  if (homes_[input] < 0) {
    ir::Buffer buffer{input_name(lowered_.inputs, input),
                      known.type == Type::Bool ? Type::U8 : real_type(known.type)};
    for (int d = 0; d < known.rank; ++d) {
      const std::string name = fmt::format("{}_size{}", buffer.name, d);
      buffer.extents.push_back(
          extent(name, {Source::Extent, input, d}, known.shape ? (*known.shape)[d] : -1));
    }
    if (is_complex(known.type)) buffer.extents.push_back({2});
    homes_[input] = b.add_buffer(std::move(buffer));
    lowered_.buffer_inputs.resize(homes_[input], -1);
    lowered_.buffer_inputs.push_back(input);
  }
  Symbol symbol{.kind = Symbol::Kind::Array,
                .type = known.type,
                .keeps_type = ir::boolean(!known.widens),
                .buffer = homes_[input],
                .stored = known.type,
                .input = input};
  for (int d = 0; d < known.rank; ++d) symbol.dimensions.push_back(d);
  return symbol;
}

Symbol Inputs::function(int input) const {
  auto callable = std::make_shared<Callable>(Callable{facts(input).text});
  for (const ast::Function* overload : facts(input).overloads) {
    std::vector<Symbol> captures;
    for (size_t i = 0; overload->enclosing && i < overload->captures.size(); ++i) {
      const std::string& name = overload->slot_names[overload->captures[i].slot];
      captures.push_back(Symbol::pending({Path::Kind::Capture, input, static_cast<int>(i), overload, name}));
    }
    callable->overloads.push_back({overload, std::move(captures)});
  }
  return {.kind = Symbol::Kind::Function, .input = input, .callable = callable};
}

ir::Value Inputs::seed() {
  const auto found = std::find_if(lowered_.params.begin(), lowered_.params.end(),
                                  [](const ParamSource& source) { return source.kind == Source::Seed; });
  return b.leaf(ir::Op::Param, found == lowered_.params.end()
                                   ? add_param({"seed", Type::I64}, {Source::Seed})
                                   : static_cast<int>(found - lowered_.params.begin()));
}

ir::Value Inputs::first_of_range(int input) {
  Facts& known = lowered_.inputs[input].facts;
  known.needs_step = true;
  const int found = find_item_param(input, 0);
  const Number first = host_.item(input, 0).value();
  const int param = found < 0 ? add_param({path(input).name + "0", Type::I32, ir::Interval::of(Type::I32)},
                                          {Source::Item, input, 0, first})
                              : found;
  // A short range around 0 is likely to be the offsets of a window, which the schedules want to know.
  const int64_t count = known.shape->count();
  const bool is_window =
      count <= threshold::pinned_rounds() && first.integer * (first.integer + (count - 1) * known.step) <= 0;
  return is_window ? ir::constant(*use_param(param, true)) : b.leaf(ir::Op::Param, param);
}

const std::string& Inputs::text(const Symbol& string) {
  if (string.input >= 0) lowered_.inputs[string.input].facts.needs_text = true;
  return string.text;
}

bool Inputs::have_same_text(const Symbol& one, const Symbol& two) {
  if (one.input < two.input) return have_same_text(two, one);
  // Facts::same_as tells two inputs apart.
  if (one.input >= 0 && two.input < 0) {
    Facts& known = lowered_.inputs[one.input].facts;
    known.needs_text = known.needs_text || one.text == two.text;
    known.other_texts.insert(two.text);
  }
  return one.text == two.text;
}

bool Inputs::is_one(ir::Size extent) {
  if (extent.is_constant()) return extent.factor == 1;
  const std::optional<Number>& value = lowered_.params[extent.param].value;
  if (value && value->integer == 1) return use_param(extent.param, true).has_value();
  ir::Interval& range = b.kernel().params[extent.param].range;
  if (value) range.low = std::max<int64_t>(range.low, 2);
  if (!value) host_.note_guess();
  return false;
}

std::optional<Number> Inputs::use_param(int param, bool pin) {
  ParamSource& source = lowered_.params[param];
  if (pin && !source.value) host_.note_guess();
  if (pin && source.value) source.pinned = source.value->integer;
  return source.value;
}

// -1 if the item has no parameter yet.
int Inputs::find_item_param(int input, int64_t offset) const {
  const auto found = std::ranges::find_if(lowered_.params, [&](const ParamSource& source) {
    return source.kind == Source::Item && source.input == input && source.dimension == offset;
  });
  return found == lowered_.params.end() ? -1 : static_cast<int>(found - lowered_.params.begin());
}

// The parameter that holds an item of a short host vector, or -1.
int Inputs::item_param(const ir::Kernel& kernel, int buffer, const ir::Values& indices) {
  const int input = buffer < std::ssize(lowered_.buffer_inputs) ? lowered_.buffer_inputs[buffer] : -1;
  if (input < 0 || indices.size() != 1 || !indices[0].is_constant() || !facts(input).shape) return -1;
  const int64_t offset = indices[0].bits;
  const int64_t length = facts(input).shape->count();
  if (const int found = find_item_param(input, offset); found >= 0) return found;
  if (offset < 0 || offset >= length || length > threshold::items_as_parameters()) return -1;
  const std::optional<Number> item = host_.item(input, offset);
  if (!item) return -1;
  const ir::Buffer& vector = kernel.buffers[buffer];
  const Type type = ir::register_type(vector.type);
  use_param(vector.extents[0].param, true);
  return add_param({fmt::format("{}{}", vector.name, offset), type, ir::Interval::of(vector.type)},
                   {Source::Item, input, static_cast<int>(offset), Number::of_integer(item->integer, type)});
}

std::optional<Number> Inputs::evaluate(ir::Value value, bool pin) {
  std::unordered_map<int, std::optional<Number>> known;
  return evaluate(value, pin, known);
}

std::optional<Number> Inputs::evaluate(ir::Value value, bool pin,
                                       std::unordered_map<int, std::optional<Number>>& known) {
  if (value.is_constant()) return value.number();
  if (assumed_.contains(value.id)) return ir::boolean(true).number();
  const ir::Inst* inst = b.kernel().definition(value);
  if (!inst || known.contains(value.id)) return known[value.id];
  if (inst->op == ir::Op::Param) return use_param(inst->index, pin);
  if (!ir::is_arithmetic(inst->op) && inst->op != ir::Op::If && inst->op != ir::Op::Load) return std::nullopt;

  std::vector<Number> operands;
  for (const ir::Value& operand : inst->operands) {
    const std::optional<Number> number = evaluate(operand, pin, known);
    if (!number) return known[value.id];
    operands.push_back(*number);
  }
  std::optional<Number> result;
  if (inst->op == ir::Op::If) {
    const auto which = std::find(inst->results.begin(), inst->results.end(), value) - inst->results.begin();
    result = evaluate(inst->regions[operands[0].integer ? 0 : 1].yields[which], pin, known);
  } else if (inst->op != ir::Op::Load) {
    result = ir::evaluate(inst->op, value.type, operands);
  } else if (const int param =
                 operands.size() == 1 ? item_param(b.kernel(), inst->index, {ir::constant(operands[0])}) : -1;
             param >= 0) {
    result = use_param(param, pin);
  } else if (pin) {
    host_.note_guess();
  }
  return known[value.id] = result;
}

Number Inputs::require(ir::Value value, std::string_view what) {
  if (const std::optional<Number> number = evaluate(value, true)) return *number;
  throw Error({}, fmt::format("{} must be known at launch", what),
              "compute it from arguments, captured numbers, array sizes and blkdim");
}

Lowered Inputs::finish() {
  std::vector<bool> is_written(b.kernel().buffers.size());
  ir::walk(b.kernel().body, [&](const ir::Inst& inst) {
    if (ir::is_access(inst.op) && inst.op != ir::Op::Load) is_written[inst.index] = true;
  });
  for (const ParamSource& source : lowered_.params) {
    if (source.kind == Source::Item && (source.pinned || facts(source.input).needs_step) &&
        is_written[homes_[source.input]]) {
      fail(b.kernel().location, "`{}` gives a size here, so it cannot also be written",
           lowered_.inputs[source.input].path.name);
    }
  }
  std::unordered_map<const ir::Inst*, int> items;
  ir::walk(b.kernel().body, [&](const ir::Inst& inst) {
    if (inst.op != ir::Op::Load || is_written[inst.index] || !is_integer(inst.result().type)) return;
    if (const int param = item_param(b.kernel(), inst.index, inst.operands); param >= 0) items[&inst] = param;
  });
  const ir::Kernel kernel = b.finish();
  lowered_.kernel = ir::rewrite_as_written(kernel, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    return items.contains(&inst) ? ir::Values{r.b.leaf(ir::Op::Param, items[&inst])} : r.copy(inst);
  });
  lowered_.buffer_inputs.resize(lowered_.kernel.buffers.size(), -1);
  return std::move(lowered_);
}

}  // namespace qc::lower
