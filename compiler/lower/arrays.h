#pragma once

#include <map>
#include <set>

#include "compiler/lower/inputs.h"
#include "compiler/support/extents.h"

namespace qc::lower {

// How an expression names an array.
struct Naming {
  std::string name;
  Boundary mode = Boundary::Unchecked;
  bool mode_is_stated = true;
};

// Elements of numbers, short vectors and arrays, read and written alike. A result of a few items stays in
// registers; a longer one is made by a loop in a private buffer.
class Arrays {
 public:
  Arrays(ir::Builder& builder, Inputs& inputs, Type scalar, bool is_host)
      : b(builder), inputs_(inputs), scalar_(scalar), is_host_(is_host) {}

  bool is_host() const { return is_host_; }
  ir::Value extent(const Symbol& symbol, int dimension);
  bool has_extent_one(const Symbol& symbol, int dimension);
  Shape fixed_shape(const Symbol& symbol);
  Extents extents(const Symbol& symbol);
  // The same elements with another rank: a vec as a one-row mat, a one-column mat as a vec, a mat as a cube.
  std::optional<Symbol> with_rank(Symbol symbol, int rank);

  using Maker = std::function<Element(ir::Value offset)>;
  Symbol build(const Shape& shape, const Maker& make);
  // Of their common type, unless one is given.
  Symbol of_items(const Shape& shape, std::vector<Element> items, std::optional<Type> type = {});
  Symbol allocate(const std::string& name, Type type, const Shape& shape, ir::Space space);
  void each(int64_t count, const std::function<void(ir::Value offset)>& visit);
  ir::Values coordinates(const Shape& shape, ir::Value offset);
  // By row-major offset, which is inside. A number has its value at every offset.
  Element item(const Symbol& symbol, ir::Value offset);
  Symbol in_registers(const Symbol& symbol);
  Symbol in_memory(const Symbol& symbol);

  Symbol map(Fn fn, std::vector<Symbol> arguments);
  // The small_type of what has the type of these if they all agree, and else is an int or wider.
  ir::Value shared_small_type(std::span<const Symbol> symbols, bool keeps_truth);
  Element fold(Fn fn, Element start, int64_t count, const Maker& make);
  Symbol matrix_product(const Symbol& left, const Symbol& right);

  // One index for each dimension, or more. Writing to a vector in registers changes `symbol`.
  Element read(const Symbol& symbol, const ir::Values& indices, const Naming& naming);
  void write(Symbol& symbol, const ir::Values& indices, const Naming& naming, std::optional<Fn> update,
             Element value);

  // The host shares an array that registers now hold a copy of, so it must not change.
  void note_copy(int buffer) {
    if (is_host_) copied_.insert(buffer);
  }
  const std::set<int>& copied() const { return copied_; }
  // Buffers with an update that no device can do atomically, and where it is.
  const std::map<int, Location>& split_updates() const { return split_updates_; }
  int64_t longest_operation() const { return longest_operation_; }

  // Where `condition` holds, compiled code cannot do what the host would. A loop is then undone and
  // interpreted.
  void doubt(ir::Value condition);
  // The symbol with the shape and type that it has here, whatever the path; in host code the other paths are
  // doubted. A kernel takes a number as a vector of equal items.
  Symbol certain(Symbol symbol);

  void fault(std::vector<std::string> pieces, const std::vector<Element>& values = {});
  // Adds a Message site, and gives the values to pass for it.
  int message_site(std::vector<std::string> pieces, const std::vector<Element>& values, ir::Values& operands);

 private:
  using Touch = std::function<ir::Values(const ir::Values& indices, const ir::Access& access)>;
  ir::Values touch(const Symbol& array, const ir::Values& indices, const Naming& naming,
                   const ir::Values& outside, const Touch& emit);
  void prepare_to_store(const Symbol& array, Type type, const Naming& naming);
  void update_element(const Symbol& array, const ir::Values& indices, const ir::Access& access, Fn fn,
                      Element value);
  Element combine(Fn fn, Element a, Element c) { return apply(b, fn, std::array{a, c}, scalar_); }

  ir::Builder& b;
  Inputs& inputs_;
  Type scalar_;
  bool is_host_;
  std::set<int> copied_;
  std::map<int, Location> split_updates_;
  int64_t longest_operation_ = 0;
};

// The operation by which `fn` may update an element or an output in any order; Sub adds the negative.
std::optional<ir::Op> reduction_op(Fn fn);

}  // namespace qc::lower
