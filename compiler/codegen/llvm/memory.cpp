// Loads, stores and atomic operations.
#include <algorithm>

#include "compiler/codegen/llvm/writer.h"
#include "compiler/ir/affine.h"
#include "compiler/ir/views.h"
#include "compiler/transform/watch.h"

namespace qc::codegen::llvm {
namespace {

using ir::Op;

constexpr int64_t largest_displacement = 1 << 24;

class MemoryAccess {
 public:
  MemoryAccess(Writer& writer, const ir::Inst& inst)
      : out(writer),
        inst_(inst),
        access_{out.kernel, inst},
        element_(access_.buffer().type),
        lanes_((inst.op == Op::Load ? inst.result() : inst.operands.back()).lanes),
        stored_(type_text(element_, lanes_)),
        is_scattered_(access_.offset().lanes > 1) {}

  std::string text() {
    if (inst_.op == Op::Load && is_scattered_) return widened(gather());
    const Operand address = is_diverted() ? diverted(this->address()) : this->address();
    if (inst_.op == Op::Prefetch) {
      const Operand read{"i32", "0"}, second_level{"i32", "2"}, data{"i32", "1"};
      return out.call("void", "llvm.prefetch.p0", {address, read, second_level, data});
    }
    if (inst_.op == Op::Load) return widened(load(address));
    if (transform::is_fresh_read(inst_))
      return fmt::format("load atomic {}, {} monotonic, align {}", stored_, address.typed(),
                         byte_size(element_));
    const Operand value = out.as(access_.value(), element_);
    if (inst_.op == Op::CompareSwap)
      return widened(compare_swap(address, value, out.as(access_.desired(), element_)));
    if (inst_.op == Op::Update) {
      return fmt::format("atomicrmw {} {}, {} monotonic", is_float(element_) ? "fadd" : "add",
                         address.typed(), value.typed());
    }
    if (inst_.access.stride > 1) return store_lanes(address, value);
    if (!is_scattered_ && !has_lane_mask())
      return fmt::format("store {}, {}, align {}", value.typed(), address.typed(), byte_size(element_));
    return out.call("void", masked(is_scattered_ ? "scatter" : "store"),
                    {value, address, alignment(), mask()});
  }

 private:
  bool has_lane_mask() const { return inst_.access.masked && lanes_ > 1; }
  bool is_diverted() const { return inst_.access.masked && lanes_ == 1; }

  // A scalar that is masked off goes to a spare slot. Loads have their own, or they would wait for stores.
  Operand diverted(const Operand& address) {
    return out.let("ptr", fmt::format("select {}, {}, ptr %{}{}", mask().typed(), address.typed(),
                                      inst_.op == Op::Load ? "unread" : "unwritten", unpredictable));
  }

  Operand base() const { return {"ptr", fmt::format("%buffer{}", inst_.buffer())}; }
  Operand alignment() const { return splat(ir::integer(byte_size(element_)), 1); }
  Operand mask() const {
    return inst_.access.masked ? out.held(access_.mask()) : splat(ir::boolean(true), lanes_);
  }
  std::string masked(std::string_view what) const {
    return fmt::format("llvm.masked.{}.{}.{}p0", what, type_suffix(element_, lanes_),
                       is_scattered_ ? fmt::format("v{}", lanes_) : "");
  }

  Operand step(const Operand& base, ir::Value offset) {
    return out.let(offset.lanes > 1 ? fmt::format("<{} x ptr>", offset.lanes) : "ptr",
                   fmt::format("getelementptr {}, {}, {}", type_text(element_), base.typed(),
                               out.operand(offset).typed()));
  }

  // A constant is added to the pointer rather than the offset, so that it lands in the instruction's address.
  Operand address() {
    const ir::Inst* sum = is_scattered_ ? nullptr : out.kernel.definition(access_.offset(), Op::Add);
    if (!sum || !sum->operands[1].is_constant() ||
        !out.kernel.range(sum->operands[1]).within(-largest_displacement, largest_displacement)) {
      return step(base(), access_.offset());
    }
    return step(step(base(), sum->operands[0]), sum->operands[1]);
  }

  // A gather is long, so those that seldom run share one copy, as do all in code that is not optimised.
  std::string gather() {
    const std::vector<Operand> arguments{base(), out.operand(access_.offset()), {"ptr", "%offsets"}};
    if (out.is_optimised && !inst_.access.nearby)
      return fmt::format("bitcast {} to {}", load_lanes(arguments).typed(), stored_);
    const std::string name =
        fmt::format("gather.{}.{}", type_suffix(element_, lanes_), type_text(access_.offset().type));
    return out.call_shared(stored_, name, arguments, [&](const auto& given) { return load_lanes(given); });
  }

  // Separate loads overlap their cache misses, which a gather instruction does not on many processors. The
  // offsets reach them sooner through memory than lane by lane, which `volatile` keeps LLVM from undoing.
  Operand load_lanes(const std::vector<Operand>& arguments) {
    const auto [elements, offsets, room] = std::tie(arguments[0], arguments[1], arguments[2]);
    const std::string index = type_text(access_.offset().type);
    const std::string element = type_text(element_);
    out.line("store volatile {}, {}, align 64", offsets.typed(), room.typed());
    Operand gathered{stored_, "poison"};
    for (int lane = 0; lane < lanes_; ++lane) {
      const Operand slot =
          out.let("ptr", fmt::format("getelementptr {}, {}, i32 {}", index, room.typed(), lane));
      const Operand offset = out.let(index, fmt::format("load volatile {}, {}", index, slot.typed()));
      const Operand address =
          out.let("ptr", fmt::format("getelementptr {}, {}, {}", element, elements.typed(), offset.typed()));
      const Operand value = out.let(element, fmt::format("load {}, {}", element, address.typed()));
      gathered = out.let(stored_,
                         fmt::format("insertelement {}, {}, i32 {}", gathered.typed(), value.typed(), lane));
    }
    return gathered;
  }

  // Where the array is made of records of 4, 8 or 16 elements and the lanes read one field of each: which.
  std::optional<int> field_of_records() const {
    const int stride = inst_.access.stride;
    const ir::Affine offset = ir::Affine::of(out.kernel, inst_.operands[0]);
    const bool has_records = stride >= 4 && std::has_single_bit<unsigned>(stride) &&
                             out.kernel.buffers[inst_.buffer()].extents.back().factor % stride == 0 &&
                             std::ranges::all_of(offset.terms, [&](const ir::Affine::Term& term) {
                               return term.coefficient % stride == 0;
                             });
    return has_records ? std::optional(static_cast<int>(offset.constant & (stride - 1))) : std::nullopt;
  }

  // Keeps the even or the odd elements, again and again. The fields of a record share most of these steps.
  Operand deal(std::vector<Operand> vectors, int field) {
    for (; vectors.size() > 1; field /= 2) {
      std::string picks;
      for (int lane = 0; lane < lanes_; ++lane)
        picks += fmt::format("{}i32 {}", lane ? ", " : "", 2 * lane + field % 2);
      for (size_t i = 0; i < vectors.size() / 2; ++i) {
        vectors[i] =
            out.let(stored_, fmt::format("shufflevector {}, {}, {} <{}>", vectors[2 * i].typed(),
                                         vectors[2 * i + 1].typed(), type_text(Type::I32, lanes_), picks));
      }
      vectors.resize(vectors.size() / 2);
    }
    return vectors.front();
  }

  std::string load(const Operand& address) {
    if (has_lane_mask())
      return out.call(stored_, masked("load"), {address, alignment(), mask(), {stored_, "zeroinitializer"}});
    const auto plain = [&](const Operand& from) {
      return fmt::format("load {}, {}, align {}", stored_, from.typed(), byte_size(element_));
    };
    const int stride = inst_.access.stride;
    if (stride == 1) return plain(address);

    if (const std::optional<int> field = field_of_records()) {
      std::vector<Operand> vectors;
      vectors.reserve(stride);
      for (int piece = 0; piece < stride; ++piece)
        vectors.push_back(out.let(stored_, plain(step(address, ir::integer(piece * lanes_ - *field)))));
      return fmt::format("bitcast {} to {}", deal(std::move(vectors), *field).typed(), stored_);
    }

    // Whole vectors, the last of them ending at the last lane's element, are merged one by one.
    Operand picked{stored_, "poison"};
    for (int piece = 0; piece < stride; ++piece) {
      const int start = std::min(piece * lanes_, (stride - 1) * (lanes_ - 1));
      const Operand loaded = out.let(stored_, plain(step(address, ir::integer(start))));
      std::string picks;
      for (int lane = 0; lane < lanes_; ++lane) {
        const int within = lane * stride - start;
        picks += fmt::format("{}i32 {}", lane ? ", " : "",
                             within >= 0 && within < lanes_ ? lanes_ + within : lane);
      }
      picked = out.let(stored_, fmt::format("shufflevector {}, {}, {} <{}>", picked.typed(), loaded.typed(),
                                            type_text(Type::I32, lanes_), picks));
    }
    return fmt::format("bitcast {} to {}", picked.typed(), stored_);
  }

  std::string store_lanes(const Operand& address, const Operand& vector) {
    std::string store;
    for (int lane = 0; lane < lanes_; ++lane) {
      if (lane > 0) out.line("{}", store);
      const Operand element =
          out.let(type_text(element_), fmt::format("extractelement {}, i32 {}", vector.typed(), lane));
      store = fmt::format("store {}, {}", element.typed(),
                          step(address, ir::integer(lane * inst_.access.stride)).typed());
    }
    return store;
  }

  std::string compare_swap(const Operand& address, const Operand& expected, const Operand& desired) {
    const std::string bits = fmt::format("i{}", 8 * byte_size(element_));
    const auto as_bits = [&](const Operand& value) {
      return out.let(bits, fmt::format("bitcast {} to {}", value.typed(), bits)).typed();
    };
    const std::string old = as_bits(expected);
    const Operand pair = out.let("{" + bits + ", i1}", fmt::format("cmpxchg {}, {}, {} monotonic monotonic",
                                                                   address.typed(), old, as_bits(desired)));
    return fmt::format("bitcast {} to {}",
                       out.let(bits, fmt::format("extractvalue {}, 0", pair.typed())).typed(), stored_);
  }

  std::string widened(const std::string& loaded) {
    return out.resized(loaded, element_, out.types.held(inst_.result()), lanes_);
  }

  Writer& out;
  const ir::Inst& inst_;
  ir::AccessOp access_;
  Type element_;
  int lanes_;
  std::string stored_;
  bool is_scattered_;
};

}  // namespace

std::string access_expression(Writer& out, const ir::Inst& inst) { return MemoryAccess(out, inst).text(); }

}  // namespace qc::codegen::llvm
