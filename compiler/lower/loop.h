// Turns a host loop into a kernel that runs once and does the loop's remaining iterations in order.
#pragma once

#include <map>

#include "compiler/lower/loop_variables.h"
#include "compiler/lower/symbol.h"
#include "compiler/sema/program.h"

namespace qc::lower {

// The roots are the function's slots. For a `for` loop these follow, and there is at least one item to do.
enum LoopRoot : uint8_t {
  First,  // The first item of a range, or a vector of all the items.
  Step,
  FromItem,  // Nothing, unless the interpreter has done some items.
  ToItem,
  Lowest,  // The last item, if the range counts ints down by 1.
};

struct LoopRequest {
  const ast::Function& function;
  const ast::Stmt& loop;
  const LoopVariables& variables;
  Type scalar = Type::F32;
  bool wide = false;
  bool is_general = false;  // Even short slices take their lengths as they come.
  bool is_checked = false;  // By --check.
  bool is_whole = false;    // The kernel evaluates the range too, and has only the slots for roots.
};

struct LoweredLoop : Lowered {
  // A variable or field that later code reads, and whether the loop assigned it.
  struct Export {
    int slot;
    Symbol value;
    ir::Value is_assigned;
    int field = -1;  // If the slot is -1: the input that is this field of an object.
  };
  std::vector<Export> exports;
  std::map<int, int> outputs_of_values;  // By the id of a value in an export: the output that has its bits.
  // The loop leaves a copy of what these slots hold in a variable, which only another holder could tell.
  std::set<int> unshared_slots;
  int returned = -1;     // The output that says whether a `return` ended the loop.
  int seeds_taken = -1;  // The one that counts the calls of `rand` and `randn`.

  // Each loop as written; a `while` has no variable. The IR's counter is the variable itself, or else only
  // counts the trips.
  struct Counter {
    Location loop;
    std::string variable;
    bool is_variable;
  };
  std::vector<Counter> counters;

  // The loops that have {!parallel for} or {!serial for}.
  std::vector<std::pair<Location, ast::LoopOrder>> orders;
};

// Throws an Error that says why, if no kernel could hold the loop.
LoweredLoop lower_loop(Program& program, Host& host, const LoopRequest& request);

}  // namespace qc::lower
