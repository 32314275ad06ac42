#include "compiler/infer/static_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/infer/static_usage.h"
#include "compiler/lower/arithmetic.h"
#include "compiler/sema/arity.h"

namespace qc::lower {
namespace {

using Kind = StaticValue::Kind;

constexpr int image_rank = 3;
constexpr int64_t image_channels = 3;

bool is_open(const StaticValue& value) {
  return value.is(Kind::Unknown) || (value.has_elements() && value.shape.rank == 0);
}

// As an annotation would have it.
std::string type_text(const StaticValue& value, Type scalar) {
  constexpr std::array ranks{"", "vec", "mat", "cube", "cube{4}", "cube{5}", "cube{6}"};
  std::string element(value.of_class ? value.of_class->name : type_name(value.type, scalar));
  if (!value.has_elements()) return element;
  return element == "scalar" ? ranks[value.shape.rank]
                             : fmt::format("{}[{}]", ranks[value.shape.rank], element);
}

}  // namespace

std::vector<std::string> shared_inputs(std::span<const Input> inputs) {
  std::vector<std::string> assumptions;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (const int same = inputs[i].facts.same_as; same >= 0)
      assumptions.push_back(fmt::format("`{}` is `{}`", input_name(inputs, i), input_name(inputs, same)));
  }
  return assumptions;
}

void StaticHost::restart() {
  values_.clear();
  assumptions.clear();
  open_sizes_.clear();
}

Facts StaticHost::inspect(const Path& path) {
  StaticValue value = follow(path);
  has_guessed = has_guessed || value.is_guess;
  if (const auto wider = widened_.find(value.items.get()); wider != widened_.end())
    value.type = wider->second;
  if (scope_.insight == Insight::Assuming && value.shape.rank == image_rank && value.shape[2] < 0)
    value.shape.extents[2] = image_channels;
  if (value.is(Kind::Number) ? !value.number && is_integer(value.type)
                             : std::ranges::min(value.shape.extents) < 0)
    open_sizes_.push_back(
        fmt::format(fmt::runtime(value.is(Kind::Number) ? "`{}`" : "`size({})`"), path.name));
  constexpr std::array kinds{Facts::Kind::Undefined, Facts::Kind::Undefined, Facts::Kind::Number,
                             Facts::Kind::Array,     Facts::Kind::Function,  Facts::Kind::String,
                             Facts::Kind::Object,    Facts::Kind::Instances, Facts::Kind::Cell,
                             Facts::Kind::Object};
  Facts facts{.kind = kinds[static_cast<int>(value.kind)],
              .type = value.type,
              .rank = value.shape.rank,
              .number = value.number,
              .widens = value.widens,
              .text = value.text,
              .of_class = value.of_class};
  if (value.is(Kind::Array) || (value.is(Kind::Cell) && value.shape[0] >= 0)) facts.shape = value.shape;
  if (value.items) {
    const auto same = std::ranges::find(values_, value.items, &StaticValue::items);
    if (same != values_.end()) facts.same_as = static_cast<int>(same - values_.begin());
  }
  for (const StaticValue::Overload& overload : value.overloads) facts.overloads.push_back(overload.function);
  values_.push_back(std::move(value));
  return facts;
}

std::optional<Number> StaticHost::item(int input, int64_t offset) {
  const auto found = scope_.items.find(values_[input].items.get());
  if (found == scope_.items.end() || offset >= std::ssize(found->second)) return std::nullopt;
  const std::optional<Number>& number = found->second[offset].number;
  return number ? std::optional(convert(*number, values_[input].type)) : std::nullopt;
}

void StaticHost::advise(Error& error) const {
  Diagnostic& fault = error.first();
  if (!lacks_number_ || open_sizes_.empty() || !fault.message.ends_with("known at launch")) return;
  fault.message += fmt::format(", and qc compile does not know {}", fmt::join(open_sizes_, " or "));
  fault.fix =
      "compute it from a constant, or from a parameter of `main` that has a default, such as `n : int = 16`";
}

StaticValue StaticHost::follow(const Path& path) {
  if (path.kind == Path::Kind::Root) {
    if (grid_rank_ == 0) return complete(scope_.roots[path.index], function_, path.index);
    return path.index == 0 ? scope_.roots[0] : argument(path.index);
  }
  if (path.kind == Path::Kind::Field) return field(values_[path.parent], path.name);
  if (path.kind == Path::Kind::Item) return item(values_[path.parent], path.index);
  if (path.kind == Path::Kind::Column) {
    const StaticValue& array = values_[path.parent];
    return StaticValue::array(array.of_class->columns[path.index].type->element_for(scalar_), array.shape);
  }
  const ast::Function& function = *path.function;
  if (path.kind == Path::Kind::Global) {
    const auto globals = scope_.globals.find(function.module);
    const int slot = std::ranges::find(function.captures, path.index, &ast::Capture::outer_slot)->slot;
    return complete(globals == scope_.globals.end() ? StaticValue::unknown() : globals->second[path.index],
                    function, slot);
  }
  const auto overload =
      std::ranges::find(values_[path.parent].overloads, &function, &StaticValue::Overload::function);
  return complete(overload->captures[path.index], function, function.captures[path.index].slot);
}

StaticValue StaticHost::chosen(const StaticValue& value) {
  if (scope_.insight == Insight::Shallow) return value;
  const std::span<const StaticValue> options = options_of(value);
  variants = std::max(variants, options.size());
  return options[std::min(variant_, options.size() - 1)];
}

StaticValue StaticHost::field(const StaticValue& owner, const std::string& name) {
  StaticValue value = chosen(scope_.fields.read(owner, name, scalar_));
  if (!is_open(value)) return value;
  has_guessed = true;
  const int index = owner.of_class ? owner.of_class->find(name) : -1;
  const bool is_untyped =
      owner.of_class && (index < 0 || owner.of_class->fields[index].type.kind == ast::TypeSpec::Kind::Any);
  throw Error({},
              fmt::format("the field `{}` of {} cannot be inferred without running the script", name,
                          owner.of_class ? "`" + owner.of_class->name + "`" : "this object"),
              is_untyped
                  ? fmt::format("give it a type in the class, such as `{0} : scalar` or `{0} : mat`", name)
                  : "pass what the kernel needs of it as an argument");
}

StaticValue StaticHost::item(const StaticValue& cell, int index) {
  StaticValue value = chosen(static_index(cell, std::array{StaticValue::of(Number::of_integer(index))}));
  if (!is_open(value)) return value;
  has_guessed = true;
  throw Error({}, fmt::format("item {} of this cell cannot be inferred without running the script", index),
              fmt::format("first assign it to a variable with a type, such as `x : mat = c[{}]`", index));
}

StaticValue StaticHost::argument(int root) {
  int next = 0;
  for (const ast::Parameter& parameter : function_.parameters) {
    if (is_launch_parameter(parameter.name) || ++next != root) continue;
    return complete(as_declared(chosen(scope_.roots[root]), parameter.type, scalar_), function_,
                    parameter.slot);
  }
  return scope_.roots[root];
}

// Fills in what the host code left open from the way that `function` uses its variable.
StaticValue StaticHost::complete(StaticValue value, const ast::Function& function, int slot) {
  value = chosen(value);
  if (!is_open(value)) return value;
  const bool is_deep = scope_.insight != Insight::Shallow;
  const Usage usage = find_usage(function, slot, grid_rank_, is_deep ? &program_ : nullptr);
  has_guessed = true;
  const bool was_unknown = value.is(Kind::Unknown);
  if (usage.declared) value = as_declared(value, *usage.declared, scalar_);
  if (value.is(Kind::Unknown) && (usage.rank > 0 || usage.is_list)) value = StaticValue::array(scalar_);
  if (value.has_elements() && value.shape.rank == 0)
    value.shape = unknown_shape(std::max(usage.rank, static_cast<int>(is_deep)));
  if (!usage.first) return StaticValue::some_number(scalar_);
  if (value.is(Kind::Unknown) && is_deep && !usage.is_called)
    value = StaticValue::some_number(usage.is_whole ? Type::I32 : scalar_);
  const std::string& name = function.slot_names[slot];
  if (is_open(value) || (usage.has_fields && !value.of_class)) {
    throw Error(usage.first,
                fmt::format("the type of `{}` cannot be inferred without running the script", name),
                usage.is_called ? "launch the kernel in this file, with a function for it"
                                : fmt::format("add a type annotation where it is assigned or declared, such "
                                              "as `{0} : {1}` or `{0} : {2}`",
                                              name, usage.has_fields ? "some_class" : "scalar",
                                              usage.has_fields ? "vec[some_class]" : "mat"));
  }
  if (was_unknown) {
    assumptions.push_back(fmt::format("`{0} : {1}` is assumed, as the script does not declare `{0}`", name,
                                      type_text(value, scalar_)));
  }
  return value;
}

}  // namespace qc::lower
