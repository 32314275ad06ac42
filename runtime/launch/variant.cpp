#include "runtime/launch/variant.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "runtime/core/instances.h"

namespace qc {
namespace {

using lower::Facts;
using lower::Path;
using Source = lower::ParamSource::Kind;

// Parents have been checked, so they are of the kind that the path needs.
const Value* follow(const Path& path, std::span<const Value> roots, Globals& globals,
                    std::span<const Value* const> earlier) {
  static const Value nothing;
  const auto item = [&](std::span<const Value> list) {
    return path.index >= 0 && path.index < std::ssize(list) ? &list[path.index] : &nothing;
  };
  if (path.kind == Path::Kind::Root) return item(roots);
  if (path.kind == Path::Kind::Global) return &globals.global(*path.function->module, path.index);
  const Value& parent = *earlier[path.parent];
  if (path.kind == Path::Kind::Item) return parent.cell() ? item(parent.cell()->items) : &nothing;
  if (path.kind == Path::Kind::Column) return item(parent.object()->columns);
  if (path.kind == Path::Kind::Field) {
    return parent.object() && parent.object()->fields.contains(path.name)
               ? &parent.object()->fields[path.name]
               : &nothing;
  }
  for (const Closure::Overload& overload : parent.closure()->overloads) {
    if (overload.function == path.function) return item(overload.captures);
  }
  return &nothing;
}

Facts::Kind kind_of(const Value& value) {
  using Kind = Facts::Kind;
  constexpr std::array kinds{Kind::Undefined, Kind::Number, Kind::Array, Kind::String,
                             Kind::Function,  Kind::Cell,   Kind::Object};
  return is_instance_array(value) ? Kind::Instances : kinds[value.index()];
}

int first_with_array(const Array* array, std::span<const Value* const> earlier) {
  const auto found = std::find_if(earlier.begin(), earlier.end(),
                                  [&](const Value* value) { return value->array() == array; });
  return found == earlier.end() ? -1 : static_cast<int>(found - earlier.begin());
}

int first_with_object(const Object* object, std::span<const Value* const> earlier) {
  const auto found = std::ranges::find(earlier, object, &Value::object);
  return found == earlier.end() ? -1 : static_cast<int>(found - earlier.begin());
}

int first_with_text(const std::string& text, std::span<const Value* const> earlier) {
  const auto found = std::ranges::find_if(
      earlier, [&](const Value* value) { return value->string() && *value->string() == text; });
  return found == earlier.end() ? -1 : static_cast<int>(found - earlier.begin());
}

bool needs_wide_offsets(const Array& array) {
  return is_wide(array.count() * (is_complex(array.type()) ? 2 : 1));
}

bool agrees(const Facts& facts, const Value& value, std::span<const Value* const> earlier) {
  if (facts.kind != kind_of(value)) return false;
  if (const Number* number = value.number()) return number->type == facts.type;
  if (const Array* array = value.array()) {
    return array->type() == facts.type && array->rank() == facts.rank && array->widens == facts.widens &&
           first_with_array(array, earlier) == facts.same_as &&
           (!facts.needs_step || array->step() == facts.step);
  }
  if (const Closure* closure = value.closure()) {
    return std::ranges::equal(closure->overloads, facts.overloads, {}, &Closure::Overload::function) &&
           (!facts.overloads.empty() || closure->name == facts.text);
  }
  if (const Object* object = value.object())
    return object->of_class == facts.of_class && first_with_object(object, earlier) == facts.same_as;
  if (const Cell* cell = value.cell()) return cell->extents == facts.shape;
  const std::string* text = value.string();
  return !text || (first_with_text(*text, earlier) == facts.same_as &&
                   (facts.needs_text ? *text == facts.text : !facts.other_texts.contains(*text)));
}

int64_t param_bits(const lower::ParamSource& source, std::span<const Value* const> inputs,
                   const Shape& grid) {
  switch (source.kind) {
    case Source::Real: return inputs[source.input]->number()->integer;
    case Source::Imag: return std::bit_cast<int64_t>(inputs[source.input]->number()->imag);
    case Source::Extent: return inputs[source.input]->array()->shape()[source.dimension];
    case Source::Item: return inputs[source.input]->array()->get(source.dimension).integer;
    case Source::GridExtent: return std::max<int64_t>(grid[source.dimension], 1);
    case Source::Seed: break;
  }
  return 0;
}

}  // namespace

Facts LiveHost::inspect(const Path& path) {
  const Value& value = *follow(path, roots_, globals_, values_);
  Facts facts{kind_of(value)};
  if (const Number* number = value.number()) {
    facts.type = number->type;
    facts.number = *number;
  } else if (const Array* array = value.array()) {
    facts = {facts.kind,   array->type(),  array->rank(),
             std::nullopt, array->shape(), first_with_array(array, values_),
             array->widens};
    facts.step = array->step();
  } else if (const Closure* closure = value.closure()) {
    facts.text = closure->name;
    for (const Closure::Overload& overload : closure->overloads) facts.overloads.push_back(overload.function);
  } else if (value.string()) {
    facts.text = *value.string();
    facts.same_as = first_with_text(facts.text, values_);
  } else if (const Object* object = value.object()) {
    facts.of_class = object->of_class;
    facts.same_as = first_with_object(object, values_);
  } else if (value.cell()) {
    facts.shape = value.cell()->extents;
  }
  values_.push_back(&value);
  return facts;
}

std::optional<Number> LiveHost::item(int input, int64_t offset) {
  return values_[input]->array()->get(offset);
}

void LiveHost::widen(int input, Type type) {
  Array& array = *values_[input]->array();
  Array wider(type, array.shape());
  array.read();
  for (int64_t i = 0; i < array.count(); ++i) wider.set(i, lower::convert(array.get(i), type));
  array.become(std::move(wider));
}

bool LiveHost::has_wide_array() const {
  return std::ranges::any_of(
      values_, [](const Value* value) { return value->array() && needs_wide_offsets(*value->array()); });
}

Binding::Fit Binding::bind(const lower::Lowered& lowered, std::span<const Value> roots, Globals& globals,
                           const Shape& grid) {
  const ir::Kernel& kernel = lowered.kernel;
  bool wide = is_wide(grid.count());
  inputs.clear();
  for (const auto& [path, facts] : lowered.inputs) {
    const Value* value = follow(path, roots, globals, inputs);
    if (!agrees(facts, *value, inputs)) return Fit::OtherTypes;
    wide = wide || (value->array() && needs_wide_offsets(*value->array()));
    inputs.push_back(value);
  }
  if (wide != kernel.wide) return Fit::OtherTypes;

  // An Item follows the pinned length of its vector, so its offset is inside.
  params.clear();
  for (size_t i = 0; i < lowered.params.size(); ++i) {
    const int64_t bits = param_bits(lowered.params[i], inputs, grid);
    if (lowered.params[i].pinned.value_or(bits) != bits ||
        !ir::Interval{bits, bits}.within(kernel.params[i].range)) {
      return Fit::OtherValues;
    }
    params.push_back(Number::of_integer(bits, kernel.params[i].type));
  }
  buffers.clear();
  for (int input : lowered.buffer_inputs) buffers.push_back(input < 0 ? nullptr : inputs[input]->array());
  return Fit::Exact;
}

Value result_value(const lower::Lowered::Result& result, std::span<const Number> outputs) {
  const Type in_register = ir::register_type(result.type);
  size_t next = result.first_output;
  const auto part = [&] {
    if (!result.assigned) return outputs[next++];
    std::array<uint32_t, 2> words{};
    for (int half = 0; half < byte_size(in_register) / 4; ++half)
      words[half] = static_cast<uint32_t>(outputs[next++].integer);
    return Number::load(in_register, words.data());
  };
  const auto item = [&] {
    const Number real = part();
    return is_complex(result.type) ? Number::of_complex({real.real, part().real}, result.type)
                                   : lower::convert(real, result.type);
  };
  if (result.length == 0) return item();
  auto vector = std::make_shared<Array>(result.type, Shape{result.length});
  for (int i = 0; i < result.length; ++i) vector->set(i, item());
  return vector;
}

}  // namespace qc
