// The structs of ir.h are taken apart by structured bindings, so that a new member does not compile until it
// is printed.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "compiler/ir/derived_ranges.h"
#include "compiler/ir/notation.h"
#include "compiler/ir/text.h"

namespace qc::ir {
namespace {

using notation::mnemonic;
using notation::Subject;

template <class Range, class Text>
std::string joined(const Range& items, const Text& text) {
  std::string all;
  for (const auto& item : items) {
    if (!all.empty()) all += ", ";
    all += text(item);
  }
  return all;
}

std::string type_text(Type type, int lanes = 1) {
  const char* name = notation::types[static_cast<int>(type)];
  return lanes == 1 ? name : fmt::format("{}x{}", name, lanes);
}

std::string quoted(const std::string& text) {
  std::string all = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c != '"' && c != '\\';
    all += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:02x}", c);
  }
  return all + '"';
}

std::string name_text(const std::string& name) {
  const bool is_plain =
      !name.empty() && !notation::is_digit(name[0]) && std::ranges::all_of(name, notation::is_name_character);
  return is_plain ? name : quoted(name);
}

std::string numbered(char sigil, const std::string& name, int number) {
  return sigil + (name.empty() ? "" : name_text(name) + ".") + std::to_string(number);
}

// A name that repeats gets its index.
template <class Item>
std::vector<std::string> labels(char sigil, const std::vector<Item>& items) {
  std::unordered_map<std::string_view, int> counts;
  for (const Item& item : items) ++counts[item.name];
  std::vector<std::string> all;
  for (const Item& item : items) {
    const bool is_unique = !item.name.empty() && counts[item.name] == 1;
    all.push_back(is_unique ? sigil + name_text(item.name) : numbered(sigil, item.name, std::ssize(all)));
  }
  return all;
}

std::string label(const std::vector<std::string>& labels, int index) {
  return index >= 0 && index < std::ssize(labels) ? labels[index] : fmt::format("?{}", index);
}

std::string number_text(Value value) {
  const Number number = value.number();
  if (is_integer(value.type)) return number.text();
  if (std::isnan(number.real)) {
    const bool is_usual = value.bits == real(NAN, value.type).bits;
    return is_usual ? "nan" : fmt::format("nan({:#x})", static_cast<uint64_t>(value.bits));
  }
  const std::string text = value.type == Type::F32 ? fmt::format("{}", static_cast<float>(number.real))
                                                   : fmt::format("{}", number.real);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string constant_text(Value value) {
  const bool is_truth = value.type == Type::Bool && (value.is(0) || value.is(1));
  const std::string text = !is_truth ? number_text(value) : value.bits ? "true" : "false";
  const bool shows_type =
      value.lanes == 1 && (is_truth || value.type == Type::I32 || value.type == Type::F32);
  return shows_type ? text : text + ":" + type_text(value.type, value.lanes);
}

std::string range_text(const Interval& range, Type type) {
  if (is_integer(type)) return fmt::format(" in {}..{}", range.low, range.high);
  return fmt::format(" in {}..{}{}", number_text(real(range.least(), Type::F64)),
                     number_text(real(range.greatest(), Type::F64)), range.may_be_nan ? " or nan" : "");
}

bool differ(const Interval& a, const Interval& b, Type type) {
  return a != b && range_text(a, type) != range_text(b, type);
}

// For each value, whether its range is not the one that follows from its definition.
std::vector<bool> find_stated_ranges(const Kernel& kernel) {
  std::vector<bool> is_stated(kernel.values.size());
  Kernel derived{kernel, {}, kernel.values};
  derive_ranges(derived, kernel.body, [&](Value value, Interval& range) {
    is_stated[value.id] = differ(range, kernel.values[value.id].range, value.type);
    range = kernel.values[value.id].range;
  });
  return is_stated;
}

std::string access_text(const Access& access) {
  const Access usual;
  const auto& [flat, mode, mode_is_stated, inside, site, atomic, stride, nearby, masked] = access;
  std::string text;
  if (!flat || mode != usual.mode) text = fmt::format(" '{}{}", boundary_name(mode), flat ? " flat" : "");
  if (inside != usual.inside) text += fmt::format(" inside={:#b}", inside);
  if (site != usual.site) text += fmt::format(" site={}", site);
  if (stride != usual.stride) text += fmt::format(" stride={}", stride);
  for (const notation::Flag& flag : notation::access_flags) {
    if (access.*flag.member != usual.*flag.member) text += fmt::format(" {}", flag.word);
  }
  return text;
}

class Printer {
 public:
  Printer(const Kernel& kernel, std::vector<bool> states_range, const Inst* marked)
      : kernel_(kernel),
        states_range_(std::move(states_range)),
        marked_(marked),
        params_(labels('$', kernel.params)),
        buffers_(labels('@', kernel.buffers)),
        outputs_(labels('^', kernel.outputs)),
        values_(kernel.values.size()) {}

  std::string print() {
    interface(kernel_);
    block(kernel_.body, 1);
    return std::move(text_) + "}\n";
  }

 private:
  // ---- The interface.

  std::string sizes(const std::vector<Size>& extents) const {
    const auto text = [&](const Size& size) {
      if (size.is_constant()) return std::to_string(size.factor);
      return (size.factor == 1 ? "" : fmt::format("{}*", size.factor)) + label(params_, size.param);
    };
    return "[" + joined(extents, text) + "]";
  }

  void interface(const Interface& interface) {
    const auto& [name, location, params, buffers, outputs, sites, grid, block, ordered, wide, reordering] =
        interface;
    text_ = fmt::format("kernel {} grid {}", name_text(name), sizes(grid));
    if (!block.empty())
      text_ += " block [" + joined(block, [](int64_t n) { return std::to_string(n); }) + "]";
    text_ += fmt::format("{}{}{} {{\n", ordered ? " ordered" : "", wide ? " wide" : "",
                         reordering == Reordering::None      ? " serial_sums"
                         : reordering == Reordering::Running ? " running_sums"
                                                             : "");
    for (size_t i = 0; i < params.size(); ++i) line(1, declaration(params[i], params_[i]));
    for (size_t i = 0; i < buffers.size(); ++i) line(1, declaration(buffers[i], buffers_[i]));
    for (size_t i = 0; i < outputs.size(); ++i) line(1, declaration(outputs[i], outputs_[i]));
    for (size_t i = 0; i < sites.size(); ++i) line(1, declaration(sites[i], i));
  }

  static std::string declaration(const Param& param, const std::string& label) {
    const auto& [name, type, range] = param;
    const bool says_nothing = !differ(overlap(range, Interval::of(type)), Interval::of(type), type);
    return fmt::format("param {}: {}{}", label, type_text(type), says_nothing ? "" : range_text(range, type));
  }

  std::string declaration(const Buffer& buffer, const std::string& label) const {
    const auto& [name, type, extents, space, read, written, starts_zeroed] = buffer;
    return fmt::format("{} {}: {}{}{}{}{}{}", notation::spaces[static_cast<int>(space)], label,
                       type_text(type), sizes(extents), read ? " read" : "", written ? " written" : "",
                       read || written ? "" : " unused", starts_zeroed ? " zeroed" : "");
  }

  static std::string declaration(const Output& output, const std::string& label) {
    const auto& [name, type, combine] = output;
    return fmt::format("output {}: {} by {}", label, type_text(type), mnemonic(combine));
  }

  std::string declaration(const Site& site, size_t index) const {
    const auto& [kind, location, pieces, types, buffer, rank, extents] = site;
    std::string text = fmt::format("site {}: {}", index, notation::site_kinds[static_cast<int>(kind)]);
    if (!pieces.empty()) text += " " + joined(pieces, quoted);
    if (!types.empty()) text += " types=[" + joined(types, [](Type type) { return type_text(type); }) + "]";
    if (buffer >= 0) text += " buffer=" + label(buffers_, buffer);
    if (rank != 0) text += fmt::format(" rank={}", rank);
    if (!extents.empty()) text += " extents=" + sizes(extents);
    return text;
  }

  // ---- The body.

  bool is_known(Value value) const { return value.id >= 0 && value.id < std::ssize(values_); }

  std::string use(Value value) {
    if (value.is_constant()) return constant_text(value);
    if (!is_known(value)) return "%none";
    if (values_[value.id].empty()) values_[value.id] = numbered('%', kernel_.values[value.id].name, count_++);
    return values_[value.id];
  }

  std::string uses(std::span<const Value> values) {
    return joined(values, [&](Value value) { return use(value); });
  }

  std::string definitions(const Values& values) {
    return joined(values, [&](Value value) {
      const bool has_range = is_known(value) && states_range_[value.id];
      return use(value) + ":" + type_text(value.type, value.lanes) +
             (has_range ? range_text(kernel_.values[value.id].range, value.type) : "");
    });
  }

  // The subject and the operands.
  std::string operands(const Inst& inst) {
    std::span<const Value> rest = inst.operands;
    std::string text;
    switch (notation::subject(inst.op)) {
      case Subject::None: return uses(rest);
      case Subject::Param: text = label(params_, inst.param()); break;
      case Subject::Output: text = label(outputs_, inst.output()); break;
      case Subject::Dimension: text = std::to_string(inst.dimension()); break;
      case Subject::Buffer: {
        const bool has_rank = !inst.access.flat && inst.buffer() >= 0 && inst.buffer() < std::ssize(buffers_);
        const size_t count =
            std::min(has_rank ? kernel_.buffers[inst.buffer()].extents.size() : 1, rest.size());
        text = label(buffers_, inst.buffer()) + "[" + uses(rest.first(count)) + "]";
        rest = rest.subspan(count);
      }
    }
    return rest.empty() ? text : text + ", " + uses(rest);
  }

  static std::string attributes(const Inst& inst) {
    const auto& [op, operands, results, regions, index, combine, access, location] = inst;
    const Subject subject = notation::subject(op);
    const std::string_view key = notation::index_key(op);
    std::string text;
    if (subject == Subject::None && (index != 0 || key != "index")) text = fmt::format(" {}={}", key, index);
    if (op == Op::Update || combine != Op::Add) text += " by " + mnemonic(combine);
    return subject == Subject::Buffer ? text + access_text(access) : text;
  }

  void instruction(const Inst& inst, int depth) {
    std::string head = inst.results.empty() ? "" : definitions(inst.results) + " = ";
    head += mnemonic(inst.op);
    if (const std::string text = operands(inst); !text.empty()) head += " " + text;
    head += attributes(inst);
    std::string mark = &inst == marked_ ? "  // <- here" : "";
    for (const Block& region : inst.regions) {
      const bool is_first = &region == &inst.regions.front();
      if (!is_first && region.insts.empty() && region.yields.empty()) continue;
      head += is_first ? " {" : " else {";
      if (!region.arguments.empty()) head += " |" + definitions(region.arguments) + "|";
      line(depth, head + std::exchange(mark, ""));
      block(region, depth + 1);
      head = "}";
    }
    line(depth, head + mark);
  }

  void block(const Block& block, int depth) {
    for (const auto& inst : block.insts) instruction(*inst, depth);
    if (!block.yields.empty()) line(depth, "yield " + uses(block.yields));
  }

  void line(int depth, const std::string& text) { text_.append(2 * depth, ' ').append(text) += '\n'; }

  const Kernel& kernel_;
  std::vector<bool> states_range_;
  const Inst* marked_;
  std::vector<std::string> params_, buffers_, outputs_;
  std::vector<std::string> values_;  // By id, once each has appeared.
  int count_ = 0;
  std::string text_;
};

}  // namespace

std::string print(const Kernel& kernel) {
  return Printer(kernel, find_stated_ranges(kernel), nullptr).print();
}

std::string print_invalid(const Kernel& kernel, const Inst* culprit) {
  return Printer(kernel, std::vector<bool>(kernel.values.size()), culprit).print();
}

}  // namespace qc::ir
