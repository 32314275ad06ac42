// Pure operations. Where LLVM leaves a case undefined and the IR does not, the case is selected away.
#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <functional>

#include "compiler/codegen/llvm/writer.h"
#include "compiler/ir/views.h"

namespace qc::codegen::llvm {
namespace {

using ir::Op;

constexpr int shortest_library_vector = 16;
constexpr const char* usual_rounding = "4";  // To AVX-512.

class Expression {
 public:
  Expression(Writer& writer, const ir::Inst& inst)
      : out(writer),
        inst_(inst),
        from_(out.types.working(inst)),
        to_(worked(inst.result().type)),
        lanes_(inst.operands.front().lanes),
        a_(argument(inst.operands.front())),
        b_(inst.operands.size() == 1 ? a_ : argument(inst.operands.back())),
        result_(type_text(to_, inst.result().lanes)) {}

  std::string text() {
    return out.resized(operation(), to_, out.types.held(inst_.result()), inst_.result().lanes);
  }

 private:
  Type worked(Type type) const {
    return type == Type::I32 && inst_.operands.back().type == Type::I32 ? from_ : type;
  }
  Operand argument(ir::Value value) { return out.as(value, worked(value.type)); }

  std::string operation() {
    if (ir::is_comparison(inst_.op)) return comparison();
    switch (inst_.op) {
      case Op::Select:
        return select(a_, argument(ir::SelectOp{inst_}.side(true)), b_) +
               (out.keeps_selects ? unpredictable : "");
      case Op::Convert: return conversion();
      case Op::Bitcast: return cast("bitcast", a_, result_);
      case Op::AllAgree: return "freeze " + a_.typed();
      case Op::Extract: return fmt::format("extractelement {}, {}", a_.typed(), b_.typed());
      case Op::Any: return out.call("i1", "llvm.vector.reduce.or." + suffix(), {a_});
      case Op::Least: return out.call(result_, "llvm.vector.reduce.smin." + suffix(), {a_});
      case Op::Permute: return permutation();
      case Op::Compress: return compression();
      case Op::Slide:
        return fmt::format("shufflevector {}, {}, {}", b_.typed(), a_.typed(),
                           ramp(lanes_, lanes_ - inst_.width()).typed());
      case Op::Broadcast: {
        const Operand first =
            out.let(result_, fmt::format("insertelement {} poison, {}, i32 0", result_, a_.typed()));
        return fmt::format("shufflevector {}, {} poison, {} zeroinitializer", first.typed(), result_,
                           type_text(Type::I32, inst_.result().lanes));
      }
      default: return is_float(from_) ? float_operation() : integer_operation();
    }
  }

  std::string suffix() const { return type_suffix(from_, lanes_); }
  std::string name() const {
    std::string lower(ir::op_name(inst_.op));
    lower[0] = static_cast<char>(std::tolower(lower[0]));
    return lower;
  }
  std::string by_sign(std::string_view rest) const {
    return fmt::format("{}{}", is_unsigned(from_) ? 'u' : 's', rest);
  }
  Operand same(int64_t value) const { return splat({.type = from_, .bits = value}, lanes_); }
  Operand test(const std::string& how, const Operand& x, const Operand& y) {
    return out.let(type_text(Type::Bool, lanes_), binary(how, x, y));
  }

  static std::string binary(const std::string& op, const Operand& x, const Operand& y) {
    return fmt::format("{} {}, {}", op, x.typed(), y.name);
  }
  static std::string cast(const std::string& op, const Operand& x, const std::string& type) {
    return fmt::format("{} {} to {}", op, x.typed(), type);
  }
  static std::string select(const Operand& condition, const Operand& x, const Operand& y) {
    return fmt::format("select {}, {}, {}", condition.typed(), x.typed(), y.typed());
  }
  std::string intrinsic(const std::string& function, const std::vector<Operand>& arguments) {
    return out.call(result_, fmt::format("llvm.{}.{}", function, suffix()), arguments);
  }

  std::string comparison() const {
    if (is_float(from_)) return binary((inst_.op == Op::Ne ? "fcmp u" : "fcmp o") + name(), a_, b_);
    return binary("icmp " + (inst_.op == Op::Eq || inst_.op == Op::Ne ? name() : by_sign(name())), a_, b_);
  }

  // LLVM takes three instructions to ignore a NaN, which AVX-512's `vrange` does by itself.
  std::string float_extreme() {
    if (!out.has_avx512 || lanes_ * byte_size(from_) != 64) return intrinsic(name() + "num", {a_, b_});
    const Operand choice{"i32", inst_.op == Op::Min ? "4" : "5"};
    const Operand all_lanes{fmt::format("i{}", lanes_), "-1"};
    return out.call(result_,
                    fmt::format("llvm.x86.avx512.mask.range.p{}.512", from_ == Type::F32 ? 's' : 'd'),
                    {a_, b_, choice, {result_, "poison"}, all_lanes, {"i32", usual_rounding}});
  }

  // Without AVX-512 it takes two steps, so that it overflows and underflows gradually as it should.
  std::string scaled() {
    if (out.has_avx512 && lanes_ >= 16) {
      const std::string type = type_text(Type::F32, 16);
      return cast(
          "bitcast",
          in_parts(Type::F32, {a_, b_}, {0, lanes_}, 16,
                   [&](const std::vector<Operand>& parts) {
                     return out.call(
                         type, "llvm.x86.avx512.mask.scalef.ps.512",
                         {parts[0], parts[1], {type, "poison"}, {"i16", "-1"}, {"i32", usual_rounding}});
                   }),
          result_);
    }
    const std::string ints = type_text(Type::I32, lanes_);
    const auto step = [&](const std::string& op, const Operand& x, int y) {
      return out.let(ints, binary(op, x, splat(ir::integer(y), lanes_)));
    };
    const auto power = [&](const Operand& exponent) {
      return out.let(result_, cast("bitcast", step("shl", step("add", exponent, 127), 23), result_));
    };
    const Operand n = out.let(ints, "freeze " + out.let(ints, cast("fptosi", b_, ints)).typed());
    const Operand half = step("ashr", n, 1);
    const Operand partly = out.let(result_, binary("fmul", a_, power(half)));
    return binary("fmul", partly, power(out.let(ints, binary("sub", n, half))));
  }

  std::string float_operation() {
    switch (inst_.op) {
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return binary("f" + name() + " contract", a_, b_);
      case Op::Div:
      case Op::Rem: return binary("f" + name(), a_, b_);
      case Op::Scale: return scaled();
      case Op::Neg: return "fneg " + a_.typed();
      case Op::Abs: return intrinsic("fabs", {a_});
      case Op::Min:
      case Op::Max: return float_extreme();
      default: return ir::is_transcendental(inst_.op) ? library_call() : intrinsic(name(), {a_});
    }
  }

  Operand lane_of(const Operand& vector, Type element, const Operand& lane) {
    return out.let(type_text(element), fmt::format("extractelement {}, {}", vector.typed(), lane.typed()));
  }

  std::string from_lanes(const std::function<Operand(const Operand& lane)>& make) {
    Operand vector{result_, "poison"};
    for (int number = 0; number < lanes_; ++number) {
      const Operand lane = splat(ir::integer(number), 1);
      vector = out.let(
          result_, fmt::format("insertelement {}, {}, {}", vector.typed(), make(lane).typed(), lane.typed()));
    }
    return cast("bitcast", vector, result_);
  }

  // LLVM has no general shuffle by a variable, but recognises the long form of one.
  std::string permutation() {
    if (out.has_avx512 && lanes_ == 16 && byte_size(to_) == 4 && byte_size(from_) == 4)
      return out.call(result_, fmt::format("llvm.x86.avx512.permvar.s{}.512", is_float(to_) ? 'f' : 'i'),
                      {a_, b_});
    return from_lanes([&](const Operand& lane) { return lane_of(a_, to_, lane_of(b_, Type::I32, lane)); });
  }

  // Without AVX-512 each lane is stored where the kept ones end, which needs no branch.
  std::string compression() {
    if (out.has_avx512 && lanes_ * byte_size(to_) == 64)
      return out.call(result_, "llvm.x86.avx512.mask.compress." + type_suffix(to_, lanes_),
                      {a_, {result_, "zeroinitializer"}, b_});
    const Operand steps =
        out.let(type_text(Type::I32, lanes_), cast("zext", b_, type_text(Type::I32, lanes_)));
    Operand kept{"i32", "0"};
    for (int number = 0; number < lanes_; ++number) {
      const Operand lane = splat(ir::integer(number), 1);
      const Operand slot =
          out.let("ptr", fmt::format("getelementptr {}, ptr %offsets, {}", type_text(to_), kept.typed()));
      out.line("store {}, {}", lane_of(a_, to_, lane).typed(), slot.typed());
      kept = out.let("i32", binary("add", kept, lane_of(steps, Type::I32, lane)));
    }
    return fmt::format("load {}, ptr %offsets, align 64", result_);
  }

  std::string library_name(Type type) const { return name() + (type == Type::F32 ? "f" : ""); }

  struct Lanes {
    int first, count;
  };

  // Applies a function of at most `most` lanes to as many parts of the arguments as it takes.
  Operand in_parts(Type element, const std::vector<Operand>& arguments, Lanes lanes, int most,
                   const std::function<std::string(const std::vector<Operand>&)>& function) {
    const auto [first, count] = lanes;
    const std::string type = type_text(element, count);
    const auto shuffle = [&](const Operand& x, const Operand& y, int from) {
      return out.let(type, fmt::format("shufflevector {}, {}, {}", x.typed(), y.typed(),
                                       ramp(lanes.count, from).typed()));
    };
    if (count > most) {
      const Operand low = in_parts(element, arguments, {first, count / 2}, most, function);
      return shuffle(low, in_parts(element, arguments, {first + count / 2, count / 2}, most, function), 0);
    }
    std::vector<Operand> parts = arguments;
    for (Operand& part : parts) part = shuffle(part, part, first);
    return out.let(type, function(parts));
  }

  Operand vector_call(Type element, const std::vector<Operand>& arguments) {
    const int fewest = shortest_library_vector / byte_size(element);
    const int count = std::min(lanes_, fewest << (out.library.size() - 1));
    const std::string function =
        fmt::format("_ZGV{}N{}{}_{}", out.library[std::countr_zero<unsigned>(count / fewest)], count,
                    std::string(arguments.size(), 'v'), library_name(element));
    return in_parts(element, arguments, {0, lanes_}, count, [&](const std::vector<Operand>& parts) {
      return out.call(type_text(element, count), function, parts);
    });
  }

  // Programs count on floor(log10(1000)) and on atan2(k, k) being pi/4, which vector forms miss in the last
  // place. So floats take such functions in double, and doubles take those with whole results lane by lane.
  std::string library_call() {
    const auto is_among = [&](std::initializer_list<Op> ops) {
      return std::ranges::count(ops, inst_.op) > 0;
    };
    const Type element = is_among({Op::Sinh, Op::Cosh, Op::Tanh, Op::Erf}) ? from_ : Type::F64;
    if (out.library.empty() || lanes_ * byte_size(element) < shortest_library_vector ||
        (from_ == Type::F64 && is_among({Op::Exp2, Op::Log2, Op::Log10, Op::Pow, Op::Hypot})))
      return call_for_each_lane();
    const bool widens = element != from_;
    const std::string type = type_text(element, lanes_);
    std::vector<Operand> arguments;
    arguments.reserve(inst_.operands.size());
    for (const ir::Value& value : inst_.operands)
      arguments.push_back(widens ? out.let(type, cast("fpext", out.held(value), type)) : out.held(value));
    return cast(widens ? "fptrunc" : "bitcast", vector_call(element, arguments), result_);
  }

  std::string call_for_each_lane() {
    const std::string element = type_text(from_);
    const auto call = [&](const Operand& lane) {
      std::vector<Operand> arguments;
      for (const ir::Value& value : inst_.operands)
        arguments.push_back(lanes_ == 1 ? out.held(value) : lane_of(out.held(value), from_, lane));
      return out.call(element, library_name(from_), arguments);
    };
    return lanes_ == 1 ? call({})
                       : from_lanes([&](const Operand& lane) { return out.let(element, call(lane)); });
  }

  std::string integer_operation() {
    switch (inst_.op) {
      case Op::Neg: return binary("sub", same(0), a_);
      case Op::Not: return binary("xor", a_, same(-1));
      case Op::Abs: return intrinsic("abs", {a_, {"i1", "false"}});
      case Op::Min:
      case Op::Max: return intrinsic(by_sign(name()), {a_, b_});
      case Op::Shr: return binary(is_unsigned(from_) ? "lshr" : "ashr", a_, b_);
      case Op::Div:
      case Op::Rem: return division();
      default: return binary(name(), a_, b_);
    }
  }

  std::string division() {
    const ir::Interval divisors = out.kernel.range(inst_.operands.back());
    const bool is_natural =
        is_unsigned(from_) || (divisors.low > 0 && out.kernel.range(inst_.operands.front()).low >= 0);
    if (divisors.low > 0 || divisors.high < -1) return divide(b_, is_natural);
    const Operand is_zero = test("icmp eq", b_, same(0));
    const Operand traps = is_unsigned(from_) ? is_zero : test("or", is_zero, test("icmp eq", b_, same(-1)));
    const Operand result = out.let(result_, divide(out.let(result_, select(traps, same(1), b_)), is_natural));
    if (inst_.op == Op::Rem) return "freeze " + result.typed();
    return select(traps, out.let(result_, binary("mul", a_, b_)), result);
  }

  // Processors have no vector integer division, but a double holds the quotient of two ints exactly.
  std::string divide(const Operand& divisor, bool is_natural) {
    const std::string sign = is_natural ? "u" : "s";
    if (lanes_ == 1 || byte_size(from_) == 8 || inst_.operands.back().is_constant())
      return binary(sign + name(), a_, divisor);
    const std::string doubles = type_text(Type::F64, lanes_);
    const Operand x = out.let(doubles, cast(by_sign("itofp"), a_, doubles));
    const Operand y = out.let(doubles, cast(by_sign("itofp"), divisor, doubles));
    std::string quotient = cast("fpto" + by_sign("i"), out.let(doubles, binary("fdiv", x, y)), result_);
    if (inst_.op == Op::Div) return quotient;
    return binary("sub", a_, out.let(result_, binary("mul", out.let(result_, quotient), divisor)));
  }

  std::string conversion() {
    const int growth = byte_size(to_) - byte_size(from_);
    if (is_float(from_))
      return is_float(to_) ? cast(growth > 0 ? "fpext" : "fptrunc", a_, result_) : saturating_conversion();
    if (is_float(to_)) return cast(by_sign("itofp"), a_, result_);
    return cast(growth == 0          ? "bitcast"
                : growth < 0         ? "trunc"
                : is_unsigned(from_) ? "zext"
                                     : "sext",
                a_, result_);
  }

  // LLVM's own saturating conversion goes lane by lane.
  std::string saturating_conversion() {
    const auto limit = [&](Op extreme) { return splat(ir::constant(ir::identity(extreme, to_)), lanes_); };
    const auto bound = [&](double value) { return splat(ir::real(value, from_), lanes_); };
    const double top = std::ldexp(1, 8 * byte_size(to_) - !is_unsigned(to_));
    Operand result = out.let(result_, cast(is_unsigned(to_) ? "fptoui" : "fptosi", a_, result_));
    result = out.let(result_, select(test("fcmp oge", a_, bound(top)), limit(Op::Min), result));
    result = out.let(
        result_, select(test("fcmp ole", a_, bound(is_unsigned(to_) ? 0 : -top)), limit(Op::Max), result));
    return select(test("fcmp uno", a_, a_), splat(ir::zero(to_), lanes_), result);
  }

  Writer& out;
  const ir::Inst& inst_;
  Type from_, to_;
  int lanes_;
  Operand a_, b_;
  std::string result_;
};

}  // namespace

std::string pure_expression(Writer& out, const ir::Inst& inst) {
  if (inst.op != Op::Iota) return Expression(out, inst).text();
  const Operand lanes = ramp(inst.result().lanes);
  return out.resized(fmt::format("bitcast {} to {}", lanes.typed(), lanes.type), Type::I32,
                     out.types.held(inst.result()), inst.result().lanes);
}

}  // namespace qc::codegen::llvm
