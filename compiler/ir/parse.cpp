// Recursive descent over the lines of the text, whose form text.h gives. The kernel is put together directly,
// since the builder would simplify it. Ranges come last, when it is known to be valid.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "compiler/ir/derived_ranges.h"
#include "compiler/ir/notation.h"
#include "compiler/ir/scanner.h"
#include "compiler/ir/text.h"
#include "compiler/support/error.h"

namespace qc::ir {
namespace {

using notation::Subject;

// The types of an instruction's results where the text leaves them out, as far as they follow.
Values implied_results(const Kernel& kernel, const Inst& inst) {
  const Values& operands = inst.operands;
  if (inst.op == Op::Param) return {{kernel.params[inst.index].type}};
  if (inst.op == Op::If || inst.op == Op::Lanes)
    return inst.regions.empty() ? Values{} : inst.regions.front().yields;
  if (inst.op == Op::For) return {operands.begin() + std::min<size_t>(2, operands.size()), operands.end()};
  if (inst.op == Op::While || inst.op == Op::Fold) return operands;
  if (notation::subject(inst.op) == Subject::Dimension) return {{Type::I32}};
  if (notation::subject(inst.op) == Subject::Buffer)
    return Values(inst.results.size(), {register_type(kernel.buffers[inst.index].type)});
  if (!is_arithmetic(inst.op) || inst.op == Op::Convert || inst.op == Op::Bitcast) return {};
  return {{is_comparison(inst.op) ? Type::Bool : operands.back().type, operands.back().lanes}};
}

Values implied_arguments(const Kernel& kernel, const Inst& inst) {
  if (inst.op == Op::Lanes) return {{Type::I32}};
  if (inst.op == Op::Modify) return {{register_type(kernel.buffers[inst.index].type)}};
  Values types = inst.operands;
  if (inst.op == Op::For && !types.empty()) types.erase(types.begin());
  return types;
}

class Parser {
 public:
  Parser(std::string_view text, int first_line) : in(text, first_line) {}

  Kernel parse() {
    // The header names parameters, which are declared after it.
    const Scanner first_line = in;
    in.expect("kernel");
    in.skip_line();
    while (declaration()) in.next_line();
    const Scanner body = std::exchange(in, first_line);
    header();
    in = body;
    block(kernel_.body);
    in.next_line();
    if (!in.is_line_over()) in.fail_expecting("the end of the text");
    verify(kernel_);
    derive_ranges(kernel_, kernel_.body,
                  [&](Value value, Interval& range) { range = stated_ranges_[value.id].value_or(range); });
    return std::move(kernel_);
  }

 private:
  template <class Read>
  auto separated(const Read& read) {
    std::vector<decltype(read())> items;
    do items.push_back(read());
    while (in.accept(","));
    return items;
  }

  template <class Read>
  auto bracketed(const Read& read) {
    in.expect("[");
    auto items = in.peek() == ']' ? decltype(separated(read)){} : separated(read);
    in.expect("]");
    return items;
  }

  bool accept_key(std::string_view key) { return in.accept(key) && (in.expect("="), true); }

  Op op() {
    const std::string_view word = in.word();
    const std::optional<Op> found = notation::op_called(word);
    if (!found) in.fail(fmt::format("there is no operation `{}`", word));
    return *found;
  }

  // ---- The interface.

  // Reads `LABEL:` and appends an item of that name.
  template <class Item>
  Item& declare(char sigil, std::vector<Item>& items) {
    const Scanner::Label label = in.label(sigil);
    if (!declared_.emplace(label.text, items.size()).second)
      in.fail(fmt::format("`{}` is declared twice", label.text));
    in.expect(":");
    items.push_back({label.name, in.type().type});
    return items.back();
  }

  int declared(char sigil) {
    const std::string_view text = in.label(sigil).text;
    if (!declared_.contains(text)) in.fail(fmt::format("`{}` is not declared", text));
    return declared_[text];
  }

  std::vector<Size> sizes() {
    return bracketed([&] {
      if (in.peek() == '$') return Size{1, declared('$')};
      const int64_t factor = in.integer();
      return Size{factor, in.accept("*") ? declared('$') : -1};
    });
  }

  void header() {
    in.expect("kernel");
    kernel_.name = in.name();
    if (in.accept("grid")) kernel_.grid = sizes();
    if (in.accept("block")) kernel_.block = bracketed([&] { return in.integer(); });
    kernel_.ordered = in.accept("ordered");
    kernel_.wide = in.accept("wide");
    if (in.accept("serial_sums")) kernel_.reordering = Reordering::None;
    if (in.accept("running_sums")) kernel_.reordering = Reordering::Running;
    in.expect("{");
    in.next_line();
  }

  bool declaration() {
    if (in.accept("param")) {
      Param& param = declare('$', kernel_.params);
      param.range = in.accept("in") ? in.range() : Interval::of(param.type);
    } else if (const std::optional<int> space = in.accept_one_of(notation::spaces)) {
      buffer(static_cast<Space>(*space));
    } else if (in.accept("output")) {
      Output& output = declare('^', kernel_.outputs);
      if (in.accept("by")) output.combine = op();
    } else if (in.accept("site")) {
      site();
    } else {
      return false;
    }
    return true;
  }

  void buffer(Space space) {
    Buffer& buffer = declare('@', kernel_.buffers);
    buffer.space = space;
    buffer.extents = sizes();
    buffer.read = in.accept("read");
    buffer.written = in.accept("written");
    states_use_.push_back(buffer.read || buffer.written || in.accept("unused"));
    buffer.starts_zeroed = in.accept("zeroed");
  }

  void site() {
    in.expect(std::to_string(kernel_.sites.size()));
    in.expect(":");
    const std::optional<int> kind = in.accept_one_of(notation::site_kinds);
    if (!kind) in.fail_expecting("a kind of site");
    Site site{static_cast<Site::Kind>(*kind)};
    if (in.peek() == '"') site.pieces = separated([&] { return in.quoted(); });
    if (accept_key("types")) site.types = bracketed([&] { return in.type().type; });
    if (accept_key("buffer")) site.buffer = declared('@');
    if (accept_key("rank")) site.rank = in.integer();
    if (accept_key("extents")) site.extents = sizes();
    kernel_.sites.push_back(std::move(site));
  }

  // ---- Values.

  struct Definition {
    Scanner::Label label;
    std::optional<Value> type;
    std::optional<Interval> range;
  };

  std::vector<Definition> definitions() {
    return separated([&] {
      Definition definition{in.label('%')};
      if (in.accept(":")) definition.type = in.type();
      if (in.accept("in")) definition.range = in.range();
      return definition;
    });
  }

  // Fills `values`, which are the results of `owner` or the arguments of its region. `at` is their line.
  void define(const std::vector<Definition>& definitions, const Values& implied, const Inst& owner,
              Values& values, const Scanner& at) {
    values.clear();
    for (const auto& [label, stated, range] : definitions) {
      if (!stated && values.size() >= implied.size()) at.fail(fmt::format("`{}` needs a type", label.text));
      const Value type = stated ? *stated : implied[values.size()];
      const Value value =
          values.emplace_back(Value{type.type, type.lanes, static_cast<int>(kernel_.values.size())});
      if (!in_scope_.emplace(label.text, value).second)
        at.fail(fmt::format("`{}` is defined twice", label.text));
      scope_order_.push_back(label.text);
      kernel_.values.push_back({&owner, &values != &owner.results, {}, label.name});
      stated_ranges_.push_back(range);
    }
  }

  Value use() {
    if (in.peek() != '%') return in.constant();
    const std::string_view text = in.label('%').text;
    const auto found = in_scope_.find(text);
    if (found == in_scope_.end()) in.fail(fmt::format("`{}` is not in scope", text));
    return found->second;
  }

  // ---- Instructions.

  void operands(Inst& inst) {
    const auto value = [&] { return use(); };
    const Subject subject = notation::subject(inst.op);
    if (subject == Subject::Param) inst.index = declared('$');
    if (subject == Subject::Output) inst.index = declared('^');
    if (subject == Subject::Dimension) inst.index = in.integer();
    if (subject == Subject::Buffer) {
      inst.index = declared('@');
      inst.operands = bracketed(value);
      inst.access.flat = true;
    }
    if (subject == Subject::None ? in.peek() == '%' || in.is_at_constant() : in.accept(","))
      std::ranges::copy(separated(value), std::back_inserter(inst.operands));
    if (is_pure(inst.op) && std::ssize(inst.operands) != arity(inst.op))
      in.fail(
          fmt::format("the number of operands of `{}` is {}", notation::mnemonic(inst.op), arity(inst.op)));
  }

  Boundary mode() {
    for (int i = 0; i <= static_cast<int>(Boundary::Unchecked); ++i) {
      if (in.accept(boundary_name(static_cast<Boundary>(i)))) return static_cast<Boundary>(i);
    }
    in.fail_expecting("a boundary mode");
  }

  bool access_attribute(Access& access) {
    if (in.accept("'")) {
      access.mode = mode();
      access.flat = in.accept("flat");
    } else if (accept_key("inside")) {
      access.inside = in.integer();
    } else if (accept_key("site")) {
      access.site = in.integer();
    } else if (accept_key("stride")) {
      access.stride = in.integer();
    } else {
      const auto flag = std::ranges::find_if(
          notation::access_flags, [&](const notation::Flag& each) { return in.accept(each.word); });
      if (flag == notation::access_flags.end()) return false;
      access.*flag->member = !(Access{}.*flag->member);
    }
    return true;
  }

  void attributes(Inst& inst) {
    const Subject subject = notation::subject(inst.op);
    if (subject == Subject::None && accept_key(notation::index_key(inst.op))) inst.index = in.integer();
    if (in.accept("by")) inst.combine = op();
    if (subject != Subject::Buffer) return;
    while (access_attribute(inst.access)) {
    }
    if (states_use_[inst.index]) return;
    Buffer& buffer = kernel_.buffers[inst.index];
    buffer.read |= inst.op != Op::Store && inst.op != Op::StoreRun;
    buffer.written |= inst.op != Op::Load && inst.op != Op::LoadRun && inst.op != Op::Prefetch;
  }

  void region(Inst& owner) {
    const size_t outer = scope_order_.size();
    Block& region = owner.regions.emplace_back();
    in.expect("{");
    if (in.accept("|")) {
      define(definitions(), implied_arguments(kernel_, owner), owner, region.arguments, in);
      in.expect("|");
    }
    in.next_line();
    block(region);
    for (; scope_order_.size() > outer; scope_order_.pop_back()) in_scope_.erase(scope_order_.back());
  }

  void instruction(Inst& inst) {
    const Scanner first_line = in;
    const std::vector<Definition> results = in.peek() == '%' ? definitions() : std::vector<Definition>{};
    if (!results.empty()) in.expect("=");
    inst.location.line = in.line();
    inst.op = op();
    inst.results.resize(results.size());
    operands(inst);
    attributes(inst);
    if (in.peek() == '{') region(inst);
    if (in.accept("else")) region(inst);
    if (inst.op == Op::If && inst.regions.size() == 1) inst.regions.emplace_back();
    define(results, implied_results(kernel_, inst), inst, inst.results, first_line);
  }

  // Up to and including its `}`.
  void block(Block& block) {
    for (; !in.accept("}"); in.next_line()) {
      if (in.is_line_over() || !block.yields.empty()) in.fail_expecting("`}`");
      if (in.accept("yield")) {
        block.yields = separated([&] { return use(); });
      } else {
        instruction(*block.insts.emplace_back(std::make_unique<Inst>()));
      }
    }
  }

  Scanner in;
  Kernel kernel_;
  std::unordered_map<std::string_view, int> declared_;  // The index of each parameter, buffer and output.
  std::vector<bool> states_use_;  // For each buffer, whether the text says if it is read and written.
  std::unordered_map<std::string_view, Value> in_scope_;
  std::vector<std::string_view> scope_order_;
  std::vector<std::optional<Interval>> stated_ranges_;  // By id.
};

}  // namespace

Kernel parse(std::string_view text, int first_line) { return Parser(text, first_line).parse(); }

void verify_with_text(const Kernel& kernel) {
  verify(kernel);
  const std::string text = print(kernel);
  std::string again;
  try {
    again = print(parse(text));
  } catch (const Error& error) {
    again = error.what();
  }
  if (again != text) throw std::logic_error(fmt::format("this IR:\n{}reads back as:\n{}", text, again));
}

}  // namespace qc::ir
