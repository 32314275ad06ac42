#include "runtime/io/loading.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cstring>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/io/samples.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

constexpr size_t max_depth = 100;
constexpr size_t max_listed = 40;
constexpr int rows_together = 64;
constexpr int columns_together = 8;

using Position = std::array<int64_t, max_rank>;

template <class Item, class Describe>
std::string listed(const std::vector<Item>& items, Describe describe) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), max_listed); ++i)
    text += (i ? ", " : "") + describe(items[i]);
  return items.size() > max_listed ? fmt::format("{} and {} more", text, items.size() - max_listed) : text;
}

// What was appended to a file replaces an earlier variable of its name, as in MATLAB and NumPy.
std::vector<Variable> latest(const std::vector<Variable>& all) {
  std::map<std::string_view, size_t> places;
  std::vector<Variable> variables;
  for (const Variable& variable : all) {
    const auto [place, is_new] = places.try_emplace(variable.name, variables.size());
    (is_new ? variables.emplace_back() : variables[place->second]) = variable;
  }
  return variables;
}

// The name of a member of a zip archive may have slashes of its own.
Variable find(std::vector<Variable> variables, std::string_view path) {
  std::string_view group = "it";
  for (std::string_view rest = path;;) {
    if (const auto whole = std::ranges::find(variables, rest, &Variable::name); whole != variables.end())
      return *whole;
    const std::string_view name = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    if (name.empty() && !rest.empty()) continue;
    const auto found = std::ranges::find(variables, name, &Variable::name);
    if (found == variables.end()) {
      const std::string names =
          listed(variables, [](const Variable& v) { return v.name + (v.members ? "/" : ""); });
      fail("it has no variable {}; {} has {}", path, group, names.empty() ? "none" : names);
    }
    if (rest.empty()) return *found;
    if (!found->members) fail("it has no variable {}: {} is not a group", path, name);
    variables = found->members();
    group = name;
  }
}

// Whole chunks, and as many as fit along the fastest dimensions.
Shape block_shape(const Shape& stored, const Shape& chunk, int64_t element_bytes) {
  Shape block = stored;
  for (int d = 0; d < stored.rank; ++d) block.extents[d] = std::clamp<int64_t>(chunk[d], 1, stored[d]);
  int64_t room = threshold::loaded_block_bytes() / (block.count() * element_bytes);
  if (chunk.rank > 0) room = std::min(room, threshold::loaded_block_chunks());
  for (int d = stored.rank - 1; d >= 0 && room > 1; --d) {
    const int64_t chunks = divide_up(stored[d], block[d]);
    block.extents[d] = std::min(stored[d], block[d] * std::min(room, chunks));
    room /= chunks;
  }
  return block;
}

// Copies a block to where `strides` put its elements. The rows of a column-major block are taken in the
// array's order and several at a time, so that both sides use the lines of the cache that they touch.
template <int64_t size>
void scatter(const std::byte* block, const Shape& shape, const Position& strides, std::byte* target) {
  const int last = shape.rank - 1;
  const int64_t length = shape[last];
  const int64_t along = strides[last];
  const int together = strides[0] < along ? rows_together : 1;
  Shape rows = shape;
  std::reverse(rows.extents.begin(), rows.extents.begin() + last);
  Position block_strides{};
  for (int d = 0; d < last; ++d) block_strides[d] = shape.count_from(d + 1) * size;
  Position row{};
  for (bool has_more = true; has_more;) {
    const std::byte* from[rows_together];
    std::byte* to[rows_together];
    int count = 0;
    for (; count < together && has_more; ++count, has_more = rows.advance(row, last)) {
      from[count] = block;
      to[count] = target;
      for (int d = 0; d < last; ++d) {
        from[count] += row[last - 1 - d] * block_strides[d];
        to[count] += row[last - 1 - d] * strides[d];
      }
    }
    for (int64_t first = 0; first < length; first += columns_together) {
      const int64_t end = std::min(length, first + columns_together);
      for (int k = 0; k < count; ++k) {
        const std::byte* source = from[k];
        std::byte* place = to[k];
        for (int64_t i = first; i < end; ++i) std::memcpy(place + i * along, source + i * size, size);
      }
    }
  }
}

}  // namespace

std::string utf8_or_unheld(std::string_view text, const char* encoding) {
  try {
    return recode(text, encoding, "UTF-8");
  } catch (const Error&) {
    throw Unheld(fmt::format("text that is not valid {}", encoding));
  }
}

std::string Loading::place(bool with_indices) const {
  std::string text;
  for (const Step& step : steps_) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      text += (text.empty() ? "" : ".") + *name;
    } else {
      text += with_indices ? fmt::format("[{}]", std::get<size_t>(step)) : "[]";
    }
  }
  return text;
}

std::string Loading::left_out() const {
  return listed(omissions_, [](const Omission& omission) {
    return omission.text + (omission.others ? fmt::format(" and {} like it", omission.others) : "");
  });
}

void Loading::leave_out(std::string_view what) {
  const auto [kind, is_new] = omission_of_kind_.try_emplace(place(false).append(what), omissions_.size());
  if (is_new) {
    omissions_.push_back({fmt::format("{} ({})", place(true), what)});
  } else {
    ++omissions_[kind->second].others;
  }
}

// Any other Error leaves the steps, which then tell where it happened.
bool Loading::read_into(Value& value, Step step, const ReadValue& read) {
  poll_interrupt();
  if (steps_.size() > max_depth) {
    steps_.resize(1);
    fail("cells and objects are nested too deeply, or in a circle: the limit is {}", max_depth);
  }
  steps_.push_back(std::move(step));
  try {
    value = read();
  } catch (const Unheld& unheld) {
    leave_out(unheld.what());
  }
  steps_.pop_back();
  return value.is_defined();
}

void Loading::add_field(Object& object, const std::string& name, const ReadValue& read) {
  const auto read_new = [&] {
    Value value = read();
    if (object.fields.contains(name)) throw Unheld("a second field of that name");
    return value;
  };
  if (Value value; read_into(value, name, read_new)) object.fields[name] = std::move(value);
}

void Loading::add_item(Cell& cell, const ReadValue& read) {
  const size_t index = cell.items.size();
  read_into(cell.items.emplace_back(), index, read);
}

ObjectPtr Loading::object_of(const std::vector<Variable>& variables) {
  auto object = std::make_shared<Object>();
  for (const Variable& variable : variables) add_field(*object, variable.name, variable.read);
  return object;
}

Value Loading::read_alone(const Variable& variable) {
  Value value;
  if (!read_into(value, variable.name, variable.read)) fail("qc cannot hold {}", left_out());
  return value;
}

Value Loading::read_all(const Container& container) {
  std::vector<Variable> variables = latest(container.variables);
  for (size_t depth = 0; variables.size() == 1 && variables[0].members && depth < max_depth; ++depth)
    variables = variables[0].members();
  if (variables.size() == 1 && !container.is_object) return read_alone(variables[0]);
  ObjectPtr object = object_of(variables);
  if (object->fields.empty() && !variables.empty()) fail("qc cannot hold {}", left_out());
  return object;
}

Value Loading::pick(const Container& container, std::string_view name) {
  try {
    if (name.find_first_not_of('/') == name.npos) return read_all(container);
    return read_alone(find(latest(container.variables), name));
  } catch (Error& error) {
    if (!steps_.empty()) error.first().message += fmt::format(" (in {})", place(true));
    throw;
  }
}

void Loading::require_memory(double bytes) const {
  static const double installed = [] {
    struct sysinfo machine {};
    sysinfo(&machine);
    return static_cast<double>(machine.totalram + machine.totalswap) * machine.mem_unit;
  }();
  if (bytes > installed)
    throw Unheld(fmt::format("{:.4g} GB, which is more than this machine's memory", bytes / 1e9));
}

ArrayPtr Loading::make_array(Type type, std::span<const int64_t> extents) const {
  if (extents.size() > max_rank)
    throw Unheld(fmt::format("{} dimensions: the limit is {}", extents.size(), max_rank));
  double bytes = byte_size(type);
  for (const int64_t extent : extents) bytes *= static_cast<double>(extent);
  require_memory(bytes);
  try {
    return std::make_shared<Array>(type, extents.empty() ? Shape{1} : Shape(extents));
  } catch (const Error& error) {
    throw Unheld(error.what());
  }
}

// A block that is one stretch of the array is read in place. Any other is read aside, and scattered.
void Loading::fill(Array& array, const Layout& layout, const ReadBlock& read) const {
  if (array.count() == 0) return;
  const int rank = array.rank();
  const Type type = layout.part == Layout::Part::Whole ? array.type() : real_type(array.type());
  const int64_t size = byte_size(type);
  std::byte* const elements = array.write() + (layout.part == Layout::Part::Imaginary ? size : 0);
  Shape stored = array.shape();
  Position strides{};
  for (int d = 0; d < rank; ++d) {
    const int own = layout.is_column_major ? rank - 1 - d : d;
    stored.extents[d] = array.shape()[own];
    strides[d] = array.shape().count_from(own + 1) * byte_size(array.type());
  }
  const Shape largest = block_shape(stored, layout.chunk, size);
  Shape grid = stored;
  for (int d = 0; d < rank; ++d) grid.extents[d] = divide_up(stored[d], largest[d]);

  Array aside(type, largest);
  Position index{};
  int64_t done = 0;
  do {
    Position start{};
    Shape shape = largest;
    std::byte* target = elements;
    bool is_stretch = true;
    for (int d = rank - 1; d >= 0; --d) {
      start[d] = index[d] * largest[d];
      shape.extents[d] = std::min(largest[d], stored[d] - start[d]);
      target += start[d] * strides[d];
      is_stretch = is_stretch && (shape[d] == 1 || strides[d] == shape.count_from(d + 1) * size);
    }
    Array block(type, shape, {std::shared_ptr<void>(), is_stretch ? target : aside.write()});
    read(std::span(start).first(rank), block);
    if (type == Type::Bool) {
      for (uint8_t& truth : writable_samples<uint8_t>(block)) truth = truth != 0;
    }
    if (!is_stretch) {
      const auto copy = size == 1   ? scatter<1>
                        : size == 2 ? scatter<2>
                        : size == 4 ? scatter<4>
                        : size == 8 ? scatter<8>
                                    : scatter<16>;
      copy(block.read(), shape, strides, target);
    }
    done += block.count() * size;
    progress_.show(done / 1'000'000, array.count() * size / 1'000'000);
  } while (grid.advance(index, rank));
}

}  // namespace qc
