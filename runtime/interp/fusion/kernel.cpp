#include "compiler/lower/arithmetic.h"
#include "runtime/interp/fusion/plan.h"

namespace qc::interp {
namespace {

using lower::Element;

class KernelBuilder {
 public:
  KernelBuilder(const Recipe& recipe, Type scalar, Location location)
      : recipe_(recipe), scalar_(scalar), b_(interface(recipe, location)) {
    b_.location = location;
  }

  ir::Kernel build() {
    for (const Step& step : recipe_.steps) elements_.push_back(compute(step));
    const Element result = elements_.back();
    if (recipe_.combine) {
      reduce(result.real);
      if (result.imag) reduce(result.imag);
    } else {
      lower::store_element(b_, recipe_.target.buffer, {offset(recipe_.target)}, result, {});
    }
    return b_.finish();
  }

 private:
  static ir::Size size(const Quantity& quantity) {
    return quantity.param < 0 ? ir::Size{quantity.bits} : ir::Size{1, quantity.param};
  }

  static ir::Interface interface(const Recipe& recipe, Location location) {
    ir::Interface result{.name = "expression", .location = location, .wide = recipe.wide};
    for (Type type : recipe.params)
      result.params.push_back({"p" + std::to_string(result.params.size()), type});
    const auto extent = [&](const Quantity& quantity) {
      if (quantity.param >= 0) {
        ir::Param& param = result.params[quantity.param];
        param.range = {1, recipe.wide ? ir::Interval::of(param.type).high : int64_t{1} << 30};
      }
      return size(quantity);
    };
    for (const Quantity& quantity : recipe.grid) result.grid.push_back(extent(quantity));
    for (const Recipe::Buffer& buffer : recipe.buffers) {
      ir::Buffer& added = result.buffers.emplace_back();
      added.name = "a" + std::to_string(result.buffers.size() - 1);
      added.type = buffer.type == Type::Bool ? Type::U8 : real_type(buffer.type);
      added.extents = {extent(buffer.count)};
      if (is_complex(buffer.type)) added.extents.push_back({2});
    }
    return result;
  }

  ir::Value value(const Quantity& quantity, Type type) {
    return quantity.param < 0 ? ir::integer(quantity.bits, type)
                              : b_.convert(b_.leaf(ir::Op::Param, quantity.param), type);
  }

  ir::Value offset(const Address& address) {
    const Type type = address.may_be_outside ? Type::I64 : b_.kernel().offset_type();
    ir::Value sum = value(address.base, type);
    for (int g = 0; g < std::ssize(recipe_.grid); ++g) {
      const ir::Value position = b_.leaf(ir::Op::Position, g);
      sum = b_.add(sum, address.tables[g] >= 0
                            ? lower::load_element(b_, address.tables[g], Type::I64, {position}, {}).real
                            : b_.mul(b_.convert(position, type), value(address.strides[g], type)));
    }
    return sum;
  }

  Element constant(const Step& step) {
    const Type type = ir::register_type(step.type);
    const Element element{is_complex(step.type) ? step.type : type, value(step.first, type),
                          is_complex(step.type) ? value(step.second, type) : ir::Value{}};
    return lower::convert(b_, element, step.type);
  }

  Element compute(const Step& step) {
    std::vector<Element> operands;
    operands.reserve(step.operands.size());
    for (int operand : step.operands) operands.push_back(elements_[operand]);
    switch (step.kind) {
      case Term::Kind::Constant: return constant(step);
      case Term::Kind::Elements: {
        const Boundary mode = step.address.may_be_outside ? Boundary::Safe : Boundary::Unchecked;
        return lower::load_element(b_, step.address.buffer, step.type, {offset(step.address)},
                                   {.mode = mode});
      }
      case Term::Kind::Lookup:
        return lower::load_element(b_, step.address.buffer, step.type, {operands[0].real}, {});
      case Term::Kind::Range: {
        const ir::Value k = b_.convert(offset(step.address), step.type);
        return Element::of(b_.add(value(step.first, step.type), b_.mul(k, value(step.second, step.type))));
      }
      case Term::Kind::Convert: return lower::convert(b_, operands[0], step.type);
      case Term::Kind::Apply: break;
    }
    return lower::convert(b_, lower::apply(b_, step.fn, operands, scalar_), step.type);
  }

  void reduce(ir::Value value) {
    std::vector<ir::Output>& outputs = b_.kernel().outputs;
    outputs.push_back({"result" + std::to_string(outputs.size()), value.type, *recipe_.combine});
    b_.effect(ir::Op::Reduce, static_cast<int>(outputs.size()) - 1, {value});
  }

  const Recipe& recipe_;
  Type scalar_;
  ir::Builder b_;
  std::vector<Element> elements_;
};

}  // namespace

ir::Kernel build_kernel(const Recipe& recipe, Type scalar, Location location) {
  return KernelBuilder(recipe, scalar, location).build();
}

}  // namespace qc::interp
