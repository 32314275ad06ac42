#include "compiler/transform/boundaries.h"

#include <algorithm>

#include "compiler/ir/position.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/ir/wrap.h"
#include "compiler/transform/registers.h"

namespace qc::transform {
namespace {

using namespace ir;

class BoundaryLowering : public Rewriter {
 public:
  BoundaryLowering(const Kernel& kernel, Builder& builder, Wrapping wrapping)
      : Rewriter(kernel, builder), wrapping_(wrapping) {
    const bool may_fault = contains(kernel.body, [](const Inst& inst) {
      return inst.op == Op::Fault || (is_access(inst.op) && inst.access.mode == Boundary::Checked);
    });
    // A position in a block stays in its loops, since the others wait for it at their barriers.
    if (!may_fault || kernel.ordered || contains(kernel.body, Op::Barrier) ||
        !contains(kernel.body, Op::While))
      return;
    failed_ = b.add_buffer({"failed", Type::I32, {{1}}, Space::Private});
    b.store(failed_, {integer(0)}, integer(0));
  }

  bool has_flag() const { return failed_ >= 0; }

 private:
  Values rewrite(const Inst& inst) override {
    if (is_access(inst.op) && !inst.access.flat) return lower(inst);
    if (inst.op == Op::Fault) {
      fault(inst.site(), (*this)[std::span(inst.operands).subspan(1)]);
      return {};
    }
    if (inst.op != Op::While || !has_flag()) return copy(inst);
    return b.repeat((*this)[inst.operands], [&](const Values& carried) {
      Values yields = emit(WhileOp(inst).body(), carried);
      yields[0] = b.both(yields[0], b.op(Op::Eq, b.load(failed_, {integer(0)}), integer(0)));
      return yields;
    });
  }

  void fault(int site, Values values) {
    values.insert(values.begin(), position_rank(b));
    b.effect(Op::Fault, site, values);
    if (has_flag()) b.store(failed_, {integer(0)}, integer(1));
  }

  Value extent(const Inst& inst, size_t d, Type type) {
    return b.size(source.buffers[inst.buffer()].extents[d], type);
  }

  Value is_inside(const Inst& inst, size_t d) {
    const Value index = (*this)[inst.operands[d]];
    const Value limit = extent(inst, d, index.type);
    if (inst.access.mode == Boundary::Unchecked || (inst.access.inside >> d & 1)) return boolean(true);
    if (b.kernel().range(index).low >= 0) return b.op(Op::Lt, index, limit);
    if (b.kernel().range(index).high < 0) return boolean(false);
    const Type as_unsigned = index.type == Type::I32 ? Type::U32 : Type::U64;
    return b.op(Op::Lt, b.convert(index, as_unsigned), b.convert(limit, as_unsigned));
  }

  // Whether the index is the grid's last coordinate, or its pixel, plus something.
  bool steps_with_lanes(Value index) const {
    return std::ranges::any_of(Affine::of(source, index).terms, [&](const Affine::Term& term) {
      const Inst* quotient = source.definition(term.value, Op::Div);
      const Inst* position = source.definition(quotient ? quotient->operands[0] : term.value, Op::Position);
      return term.coefficient == 1 && position && position->dimension() == std::ssize(source.grid) - 1;
    });
  }

  bool has_constant_stride(const Inst& inst, size_t d) const {
    return std::ranges::all_of(std::span(source.buffers[inst.buffer()].extents).subspan(d + 1),
                               &Size::is_constant);
  }

  // A stride for each dimension, unlike Horner's rule, keeps the rows of a stencil apart from its columns.
  Value strided_offset(const Inst& inst, const Values& indices, Type type) {
    Value offset = zero(type);
    for (size_t d = 0; d < indices.size(); ++d) {
      Value stride = integer(1, type);
      for (size_t later = indices.size() - 1; later > d; --later)
        stride = b.mul(stride, extent(inst, later, type));
      offset = b.add(offset, b.mul(b.convert(indices[d], type), stride));
    }
    return offset;
  }

  // (i * columns + j) * channels + k, as people write it.
  Value nested_offset(const Inst& inst, const Values& indices, Type type) {
    Value offset = zero(type);
    for (size_t d = 0; d < indices.size(); ++d) {
      Value index = b.convert(indices[d], type);
      Value count = extent(inst, d, type);
      // Where channels are folded into the row, a pixel and its channel add up to the position again.
      if (d + 2 == indices.size() && has_constant_stride(inst, d) && has_remainder(indices.back())) {
        const Value channels = extent(inst, ++d, type);
        index = b.add(b.mul(index, channels), b.convert(indices[d], type));
        count = b.op(Op::Offset, count, channels, zero(type));
      }
      offset = b.op(Op::Offset, offset, count, index);
    }
    return offset;
  }

  bool has_remainder(Value index) const {
    return std::ranges::any_of(Affine::of(b.kernel(), index).terms, [&](const Affine::Term& term) {
      return b.kernel().definition(term.value, Op::Rem) != nullptr;
    });
  }

  Value wrapped_index(Boundary mode, Value index, Value extent) {
    const Value result = wrap(b, mode, index, extent, wrapping_ >= Wrapping::Brief);
    const bool is_plain = result.is_constant() || result == index;
    return wrapping_ != Wrapping::Named || is_plain || index.type != Type::I32
               ? result
               : b.op(wrap_op(mode), index, extent);
  }

  Values flat(const Inst& inst, const Values& indices, bool nearby = false) {
    const Type type = source.buffers[inst.buffer()].space == Space::Global ? source.offset_type() : Type::I32;
    const Value offset = wrapping_ == Wrapping::Named ? nested_offset(inst, indices, type)
                                                      : strided_offset(inst, indices, type);
    Values operands = (*this)[std::span(inst.operands).subspan(indices.size())];
    operands.insert(operands.begin(), offset);
    return copy(inst, operands,
                {.flat = true, .site = inst.access.site, .atomic = inst.access.atomic, .nearby = nearby});
  }

  Values wrapped(const Inst& inst, Values indices) {
    std::optional<size_t> stepping;
    for (size_t d = 0; d < indices.size(); ++d) {
      if (is_inside(inst, d).is(1)) continue;
      if (wrapping_ == Wrapping::ForVectors && !stepping && (inst.op == Op::Load || inst.op == Op::Store) &&
          steps_with_lanes(inst.operands[d]) && has_constant_stride(inst, d)) {
        stepping = d;
      } else {
        indices[d] = wrapped_index(inst.access.mode, indices[d], extent(inst, d, indices[d].type));
      }
    }
    if (!stepping) return flat(inst, indices);
    return b.branch(
        b.op(Op::AllAgree, is_inside(inst, *stepping)), [&] { return flat(inst, indices); },
        [&] {
          Value& index = indices[*stepping];
          index = wrap(b, inst.access.mode, index, extent(inst, *stepping, index.type));
          return flat(inst, indices, true);
        });
  }

  Values lower(const Inst& inst) {
    const Values indices = (*this)[source.indices(inst)];
    if (wraps(inst.access.mode)) return wrapped(inst, indices);
    Value inside = boolean(true);
    for (size_t d = 0; d < indices.size(); ++d) inside = b.both(inside, is_inside(inst, d));
    const Buffer& buffer = source.buffers[inst.buffer()];
    if (wrapping_ == Wrapping::Brief && inst.op == Op::Load && inst.access.mode == Boundary::Safe &&
        buffer.space == Space::Global && !buffer.written && buffer.constant_count() != 0) {
      Values nearest;
      for (size_t d = 0; d < indices.size(); ++d)
        nearest.push_back(b.select(is_inside(inst, d), indices[d], zero(indices[d].type)));
      return {b.select(inside, flat(inst, nearest)[0], zero(inst.result().type))};
    }
    return b.branch(
        inside, [&] { return flat(inst, indices); },
        [&] {
          if (inst.access.mode == Boundary::Checked) fault(inst.access.site, indices);
          return inst.results.empty() ? Values{} : Values{zero(inst.result().type)};
        });
  }

  Wrapping wrapping_;
  int failed_ = -1;
};

}  // namespace

Kernel lower_boundaries(const Kernel& kernel, Wrapping wrapping) {
  Builder builder(kernel);
  BoundaryLowering lowering(kernel, builder, wrapping);
  lowering.emit(kernel.body);
  return lowering.has_flag() ? promote_private_arrays(builder.finish()) : builder.finish();
}

}  // namespace qc::transform
