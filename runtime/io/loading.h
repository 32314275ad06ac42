// What the formats of `load` share. A format lists its variables and knows how to read each. `Loading`
// decides which are read, brings their elements into place, and notes what qc cannot hold. Errors give the
// cause alone.
#pragma once

#include <functional>

#include "runtime/core/status_line.h"
#include "runtime/core/value.h"
#include "runtime/io/file.h"

namespace qc {

constexpr std::string_view unknown_data_format =
    "it is not a .npy, .npz, .mat or HDF5 file; for text use csvread or readtable, and for images imread or "
    "volread";

// A sound value that qc has no form for. The message says what it is, such as "a function handle".
struct Unheld : Error {
  using Error::Error;
};

// Throws Unheld if `text` is not valid in that encoding of iconv's.
std::string utf8_or_unheld(std::string_view text, const char* encoding);

using ReadValue = std::function<Value()>;

struct Variable {
  std::string name;
  ReadValue read;
  std::function<std::vector<Variable>()> members;  // Only a group has them.
};

struct Container {
  std::vector<Variable> variables;
  bool is_object = false;  // Even with one variable.
};

// How a file stores an array.
struct Layout {
  enum class Part : uint8_t { Whole, Real, Imaginary };

  bool is_column_major = false;
  Part part = Part::Whole;
  Shape chunk;  // Blocks do not cut these, if there are any. Slowest dimension first.
};

// Writes all of `block` with the elements from position `start` on. Both have the file's slowest dimension
// first. Without chunks, the blocks follow each other in the file.
using ReadBlock = std::function<void(std::span<const int64_t> start, Array& block)>;

// One call of `load`. Its methods are virtual so that a module reaches the program's memory pool, status line
// and Ctrl-C, and not its own copies of them.
class Loading {
 public:
  explicit Loading(const std::string& label) : progress_(label + " (MB)") {}
  Loading(const Loading&) = delete;
  virtual ~Loading() = default;

  // The variable at a path such as "a/b". With no name: the only variable, or else an object of all.
  Value pick(const Container& container, std::string_view name);
  // Such as "f (a function handle), s.t (a MATLAB table)", or empty.
  std::string left_out() const;

  // Where `read` throws Unheld, the field is left out, and the item stays unset.
  virtual void add_field(Object& object, const std::string& name, const ReadValue& read);
  virtual void add_item(Cell& cell, const ReadValue& read);
  ObjectPtr object_of(const std::vector<Variable>& variables);

  // Both throw Unheld for what is too large. With no extents, the array has one element.
  virtual void require_memory(double bytes) const;
  virtual ArrayPtr make_array(Type type, std::span<const int64_t> extents) const;
  virtual void fill(Array& array, const Layout& layout, const ReadBlock& read) const;

 private:
  using Step = std::variant<std::string, size_t>;  // A field or an item.
  struct Omission {
    std::string text;
    int64_t others = 0;  // Of the same kind, in other items of the same cells.
  };

  std::string place(bool with_indices) const;
  void leave_out(std::string_view what);
  bool read_into(Value& value, Step step, const ReadValue& read);
  Value read_alone(const Variable& variable);
  Value read_all(const Container& container);

  ProgressLine progress_;
  std::vector<Step> steps_;
  std::vector<Omission> omissions_;
  std::map<std::string, size_t> omission_of_kind_;
};

// What a format's module exports. The result needs both arguments for as long as it lives.
using OpenContainer = Container (*)(const InputFile& file, Loading& loading);

}  // namespace qc
