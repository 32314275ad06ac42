// Loads, stores and atomic operations.
#include "compiler/codegen/llvm/writer.h"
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
        element_(out.kernel.buffers[inst.index].type),
        lanes_((inst.op == Op::Load ? inst.result() : inst.operands.back()).lanes),
        stored_(type_text(element_, lanes_)),
        is_scattered_(inst.operands[0].lanes > 1) {}

  std::string text() {
    if (inst_.op == Op::Load && is_scattered_) return widened(gather());
    const Operand address = this->address();
    if (inst_.op == Op::Prefetch) {
      const Operand read{"i32", "0"}, second_level{"i32", "2"}, data{"i32", "1"};
      return out.call("void", "llvm.prefetch.p0", {address, read, second_level, data});
    }
    if (inst_.op == Op::Load) return widened(load(address));
    if (transform::is_fresh_read(inst_))
      return fmt::format("load atomic {}, {} monotonic, align {}", stored_, address.typed(),
                         byte_size(element_));
    const Operand value = narrowed(inst_.operands[1]);
    if (inst_.op == Op::CompareSwap)
      return widened(compare_swap(address, value, narrowed(inst_.operands[2])));
    if (inst_.op == Op::Update) {
      return fmt::format("atomicrmw {} {}, {} monotonic", is_float(element_) ? "fadd" : "add",
                         address.typed(), value.typed());
    }
    if (inst_.access.stride > 1) return store_lanes(address, value);
    if (!is_scattered_ && !inst_.access.masked)
      return fmt::format("store {}, {}, align {}", value.typed(), address.typed(), byte_size(element_));
    return out.call("void", masked(is_scattered_ ? "scatter" : "store"),
                    {value, address, alignment(), mask()});
  }

 private:
  Operand alignment() const { return operand(ir::integer(byte_size(element_))); }
  Operand mask() const {
    return inst_.access.masked ? operand(inst_.operands.back()) : splat(ir::boolean(true), lanes_);
  }
  std::string masked(std::string_view what) const {
    return fmt::format("llvm.masked.{}.{}.{}p0", what, type_suffix(element_, lanes_),
                       is_scattered_ ? fmt::format("v{}", lanes_) : "");
  }

  Operand step(const Operand& base, ir::Value offset) {
    return out.let(
        offset.lanes > 1 ? fmt::format("<{} x ptr>", offset.lanes) : "ptr",
        fmt::format("getelementptr {}, {}, {}", type_text(element_), base.typed(), operand(offset).typed()));
  }

  // A constant is added to the pointer rather than the offset, so that it lands in the instruction's address.
  Operand address() {
    const Operand base{"ptr", fmt::format("%buffer{}", inst_.index)};
    const ir::Inst* sum = is_scattered_ ? nullptr : out.kernel.definition(inst_.operands[0], Op::Add);
    if (!sum || !sum->operands[1].is_constant() ||
        !out.kernel.range(sum->operands[1]).within(-largest_displacement, largest_displacement)) {
      return step(base, inst_.operands[0]);
    }
    return step(step(base, sum->operands[0]), sum->operands[1]);
  }

  // Separate loads overlap their cache misses, which a gather instruction does not on many processors. The
  // offsets reach them sooner through memory than lane by lane, which `volatile` keeps LLVM from undoing.
  std::string gather() {
    const Operand offsets = operand(inst_.operands[0]);
    const std::string index = type_text(inst_.operands[0].type);
    const std::string element = type_text(element_);
    out.line("store volatile {}, ptr %offsets, align 64", offsets.typed());
    Operand gathered{stored_, "poison"};
    for (int lane = 0; lane < lanes_; ++lane) {
      const Operand slot = out.let("ptr", fmt::format("getelementptr {}, ptr %offsets, i32 {}", index, lane));
      const Operand offset = out.let(index, fmt::format("load volatile {}, {}", index, slot.typed()));
      const Operand address = out.let(
          "ptr", fmt::format("getelementptr {}, ptr %buffer{}, {}", element, inst_.index, offset.typed()));
      const Operand value = out.let(element, fmt::format("load {}, {}", element, address.typed()));
      gathered = out.let(stored_,
                         fmt::format("insertelement {}, {}, i32 {}", gathered.typed(), value.typed(), lane));
    }
    return fmt::format("bitcast {} to {}", gathered.typed(), stored_);
  }

  std::string load(const Operand& address) {
    if (inst_.access.masked)
      return out.call(stored_, masked("load"), {address, alignment(), mask(), {stored_, "zeroinitializer"}});
    const auto plain = [&](const Operand& from) {
      return fmt::format("load {}, {}, align {}", stored_, from.typed(), byte_size(element_));
    };
    const int stride = inst_.access.stride;
    if (stride == 1) return plain(address);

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

  Operand narrowed(ir::Value value) {
    return byte_size(element_) >= 4
               ? operand(value)
               : out.let(stored_, fmt::format("trunc {} to {}", operand(value).typed(), stored_));
  }

  std::string widened(const std::string& loaded) {
    if (byte_size(element_) >= 4) return loaded;
    return fmt::format("{} {} to {}", is_unsigned(element_) ? "zext" : "sext",
                       out.let(stored_, loaded).typed(), type_text(Type::I32, lanes_));
  }

  Writer& out;
  const ir::Inst& inst_;
  Type element_;
  int lanes_;
  std::string stored_;
  bool is_scattered_;
};

}  // namespace

std::string access_expression(Writer& out, const ir::Inst& inst) { return MemoryAccess(out, inst).text(); }

}  // namespace qc::codegen::llvm
