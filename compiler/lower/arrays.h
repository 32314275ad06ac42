#pragma once

#include <map>
#include <set>
#include <utility>

#include "compiler/lower/formula.h"
#include "compiler/lower/inputs.h"
#include "compiler/lower/nan_watch.h"
#include "compiler/support/extents.h"

namespace qc::lower {

// How an expression names an array.
struct Naming {
  std::string name;
  Boundary mode = Boundary::Unchecked;
  bool mode_is_stated = true;
  Interpolation interpolation = Interpolation::None;
  bool is_checked = false;  // By --check, which sees each element that is touched.
};

// Places new instructions at `location` while it lasts.
class Placement {
 public:
  Placement(ir::Builder& builder, Location location)
      : b(builder), outer_(std::exchange(b.location, location)) {}
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() { b.location = outer_; }

 private:
  ir::Builder& b;
  Location outer_;
};

ir::Values constants(const Shape& shape);
// Whether the extents are constants, and hold no more than `count` elements.
bool has_at_most(const ir::Values& extents, int64_t count);
// A shape with the same extents of 1, and the others all equal and too long for a position.
Shape stand_in(const ir::Values& extents);
std::vector<Run> whole_runs(const ir::Values& extents);
// The real part, and the imaginary part if there is one.
ir::Values parts(const Element& element);

// Elements of numbers, short vectors, arrays and formulas, read and written alike. A result of a few items is
// computed at once, in registers. A longer one stays a formula until it must be stored, in registers or by
// loops in a private buffer.
class Arrays {
 public:
  Arrays(ir::Builder& builder, Inputs& inputs, Deferral& deferral, Type scalar, bool is_host)
      : deferral(deferral),
        nans(builder, *this, scalar),
        b(builder),
        inputs_(inputs),
        scalar_(scalar),
        is_host_(is_host) {}

  Deferral& deferral;
  NanWatch nans;
  // Off for a loop that has been lowered for too many lengths.
  bool pins_short_extents = true;
  std::set<int> frozen;  // The buffers that an open loop runs over without a copy.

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
  ir::Values coordinates(const Shape& shape, ir::Value offset);
  ir::Value offset(const Shape& shape, const ir::Values& coordinates);
  // By row-major offset, which is inside. A number has its value at every offset.
  Element item(const Symbol& symbol, ir::Value offset);
  Symbol in_registers(const Symbol& symbol);
  Symbol in_memory(const Symbol& symbol);

  // Whether an extent may be left to run time. Only host code can doubt that two are equal.
  bool has_open_extents() const { return is_host_ && deferral.is_allowed(); }
  // A constant, to which the code is tied, if it must be one or is at most `most` at this launch.
  ir::Value settled(ir::Value extent, int64_t most);
  ir::Value settled_extent(const Symbol& symbol, int dimension);
  ir::Values settled_extents(const Symbol& symbol);
  Shape fixed(const ir::Values& extents);
  bool unrolls(const ir::Values& extents) const;

  // Without `is_for_loop`, the recipe of a vector in registers is slow for coordinates that are not
  // constants.
  Formula formula_of(const Symbol& symbol, bool is_for_loop = true);
  // `runs` has one for each index of the array, or none.
  Footprint footprint(const Symbol& array, const std::vector<Run>& runs) const;
  // With these extents, if they are its own but for extents of 1.
  std::optional<Formula> fitted(Formula formula, const ir::Values& extents);
  Formula reshaped(Formula formula, const Shape& shape);
  // A formula that gives the same elements while `written` is being written.
  Formula read_ahead(Formula source, Type type, const Footprint& written);
  // The elements as they are now, for loops to read.
  Formula buffered(const Formula& formula, Type type);
  // It stays a formula if it is long enough.
  Symbol deferred(Formula formula, Type type);
  // These give no formula. The last is the symbol itself, which others may share or change.
  Symbol computed(const Formula& formula, Type type_if_empty);
  Symbol copied(const Symbol& symbol);
  Symbol stored(Symbol symbol);
  // As a variable holds it. See Formula::holder.
  Symbol named(Symbol symbol, const void* holder);
  void each(const ir::Values& extents, bool is_unrolled, const std::function<void(const ir::Values&)>& visit);
  // Emits code only to look at it, and returns its cost.
  int64_t try_out(const std::function<void()>& emit);

  // An array of the host's that is a range, as one that reads no memory. Any other symbol as it is.
  Symbol as_range(Symbol symbol);
  // If the items are evenly spaced ints. If `is_listed`, `item` takes only constants.
  std::optional<Run> as_run(ir::Value count, const std::function<ir::Value(ir::Value)>& item, bool is_listed);
  std::optional<Run> as_run(const Symbol& list);

  Symbol map(Fn fn, std::vector<Symbol> arguments);
  // The small_type of what has the type of these if they all agree, and else is an int or wider.
  ir::Value shared_small_type(std::span<const Symbol> symbols, bool keeps_truth);
  Element fold(Fn fn, Element start, const Formula& items, Type type, bool is_unrolled);
  Symbol matrix_product(const Symbol& left, const Symbol& right);

  // One index for each dimension, or more; a float among them interpolates. Writing to a vector in registers
  // changes `symbol`.
  Element read(const Symbol& symbol, const ir::Values& indices, const Naming& naming);
  void write(Symbol& symbol, const ir::Values& indices, const Naming& naming, std::optional<Fn> update,
             Element value);

  // The host shares an array that registers now hold a copy of, so it must not change.
  void note_copy(int buffer) {
    if (is_host_) copied_.insert(buffer);
  }
  const std::set<int>& copied_buffers() const { return copied_; }
  // Buffers with an update that no device can do atomically, and where it is.
  const std::map<int, Location>& split_updates() const { return split_updates_; }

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
  using Round = std::function<ir::Values(const ir::Values& coordinates, const ir::Values& carried)>;
  ir::Values nest(const ir::Values& extents, bool is_unrolled, const ir::Values& start, const Round& round);
  Symbol in_buffer(const Formula& formula, const Shape& shape);
  // One of two extents that must be equal.
  ir::Value agreed(ir::Value one, ir::Value two);
  ir::Values line_up(std::vector<ir::Values>& operands);
  Element apply_to(Fn fn, std::span<const Element> elements);
  Symbol map_elements(Fn fn, const std::vector<Symbol>& arguments);

  Element read_between(const Symbol& symbol, const ir::Values& places, const Naming& naming);
  void write_between(Symbol& symbol, const ir::Values& places, const Naming& naming, std::optional<Fn> update,
                     Element value);

  using Touch = std::function<ir::Values(const ir::Values& indices, const ir::Access& access)>;
  ir::Values touch(const Symbol& array, const ir::Values& indices, const Naming& naming,
                   const ir::Values& outside, const Touch& emit);
  void prepare_to_store(const Symbol& array, Type type, const Naming& naming);
  void update_element(const Symbol& array, const ir::Values& indices, const ir::Access& access, Fn fn,
                      Element value);
  Element combine(Fn fn, Element a, Element c) { return apply(b, fn, std::array{a, c}, scalar_); }
  // The same for an update that the program has written.
  Element updated(Fn fn, Element old, Element value) {
    nans.check(fn, std::array{old, value});
    return combine(fn, old, value);
  }

  ir::Builder& b;
  Inputs& inputs_;
  Type scalar_;
  bool is_host_;
  std::set<int> copied_;
  std::map<int, Location> split_updates_;
};

// The operation by which `fn` may update an element or an output in any order; Sub adds the negative.
std::optional<ir::Op> reduction_op(Fn fn);

}  // namespace qc::lower
