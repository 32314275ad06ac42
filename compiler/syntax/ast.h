// The syntax tree. The parser builds it; fields marked "resolved" are filled in by compiler/sema.
// A new field also needs a line where compiler/sema/generics.cpp copies a function.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/support/elementwise.h"
#include "compiler/support/number.h"
#include "compiler/support/shared_vector.h"
#include "compiler/support/source.h"

namespace qc::ast {

struct Class;
struct Function;
struct Module;

// What follows the colon in `x : cube[uint8]'mirror`.
struct TypeSpec {
  enum class Kind : uint8_t { Any, Number, Array, String, Function, Cell, Object, Instance, Instances };

  Kind kind = Kind::Any;
  Type element = Type::F32;     // Of a number or an array.
  bool follows_scalar = false;  // `scalar`, `cscalar`, `vec`, `cmat`, ...: 64-bit under --double.
  int rank = 0;
  int length = 0;  // Of `vec3` or `ivec2`; 0 when not fixed.
  Boundary mode = Boundary::Default;
  Interpolation interpolation = Interpolation::None;
  bool is_const = false;
  std::string text;  // As written, without modifiers.

  const Class* of_class = nullptr;  // Of an instance, or of the elements of Instances or of a cell.
  bool is_reference = false;        // `^name`, which may be nullptr.
  bool is_result = false;           // Its rank binds only the value that is returned.

  // A name that is not the language's own, for the whole type or, with a rank, for its elements. Once
  // compiler/sema has looked it up, only the `T` of a generic function is left here.
  std::string named;
  Location named_at;
  bool may_be_range = false;  // As in MATLAB's `f(a:b)`, if the name is no type.

  Type element_for(Type scalar) const {
    return !follows_scalar ? element : is_complex(element) ? complex_type(scalar) : scalar;
  }
};

enum class ExprKind : uint8_t {
  Number,       // `number`; a literal that is not an integer is F64 or C64 here, and a scalar when used
  String,       // `text`, escapes undone
  Name,         // `text`; also `pi`, `true`, `false`, `inf` and `nan`, which variables may shadow
  Colon,        // `:` as an index
  Discard,      // `_` as a target or a pattern
  Unary,        // `fn` (Neg or Not) of operands[0]
  Binary,       // `fn` of two operands; And and Or short-circuit on numbers
  Conditional,  // operands[0] ? operands[1] : operands[2]
  Range,        // first, last and, if given, step
  Vector,       // [operands...]
  Cell,         // `operands...'
  Call,         // operands[0](operands[1]...)
  Index,        // operands[0][operands[1]...]
  Field,        // operands[0].text
  Lambda,       // `function`
  Make,         // `vec[made](operands...)` or its kin of `made_rank`; if that is 0, what a field starts as
};

struct Expr {
  ExprKind kind;
  Location location;
  std::vector<std::unique_ptr<Expr>> operands;
  std::string text;
  Number number;
  Fn fn = Fn::Add;
  bool may_be_matrix_product = false;  // `*` rather than `.*`
  std::unique_ptr<Function> function;
  std::optional<TypeSpec> annotation;  // `x : type` as a target or an argument
  std::string label;                   // Of the argument `label := x`.
  std::unique_ptr<TypeSpec> made;
  int made_rank = 0;

  // Resolved, for a Name. The slot is -1 if no variable of that name is in sight. A slot that holds nothing
  // yet falls back to the function or constant of that name, so that `size = size(x)` works.
  int slot = -1;
  // The declaration in force here, also through a capture. A Field gets its own from the instance that it
  // meets, each time that it is evaluated.
  mutable const TypeSpec* declared = nullptr;

  Boundary mode() const { return declared ? declared->mode : Boundary::Default; }
  Interpolation interpolation() const { return declared ? declared->interpolation : Interpolation::None; }
};
using ExprPtr = std::unique_ptr<Expr>;

// Of a variable that is declared as an array; else 0.
inline int declared_rank(const Expr& name) {
  return name.declared && name.declared->kind == TypeSpec::Kind::Array ? name.declared->rank : 0;
}

// A call of an elementwise function. `floor(a/b)` and its kin are one operation on `a` and `b`.
struct ElementwiseCall {
  ElementwiseCall(Fn called, const Expr& call) : fn(called), operands(std::span(call.operands).subspan(1)) {
    const bool rounds = fn == Fn::Floor || fn == Fn::Ceil || fn == Fn::ToInt;
    if (!rounds || operands[0]->kind != ExprKind::Binary || operands[0]->fn != Fn::Div) return;
    fn = fn == Fn::Floor ? Fn::FloorOfQuotient : fn == Fn::Ceil ? Fn::CeilOfQuotient : Fn::IntOfQuotient;
    operands = operands[0]->operands;
  }

  Fn fn;
  std::span<const ExprPtr> operands;
};

enum class StmtKind : uint8_t {
  Expression,  // `value`; `print a, b` is a call of print
  Assign,      // targets[0] = value
  Unpack,      // [targets...] = value
  Update,      // targets[0] fn= value
  If,          // if value bodies[0] else bodies[1]; an elseif is an If in bodies[1]
  For,         // for targets[0] = value bodies[0]
  While,       // while value bodies[0]
  Repeat,      // repeat bodies[0] until value
  Match,       // match value with | targets[i] -> bodies[i]
  Try,         // try bodies[0] catch targets[0] bodies[1]; targets is empty when the message is not named
  Break,
  Continue,
  Return,
  Barrier,  // syncthreads
  Declare,  // `x : type` alone; `value` is x, which is assigned to targets[0] if it has a value
  Define,   // `function`; a nested one is assigned to the Name in targets[0]
  Import,   // the String in `value`
};

// The variable that holds c in `a = b = c`. No program can name it.
constexpr std::string_view chained_value = "the assigned value";

enum class LoopOrder : uint8_t { Inferred, Parallel, Serial };

// A variable that is copied into a function's frame when a call begins. A nested function or lambda took it
// from the enclosing frame when it was defined; a top-level function takes it from its module's frame now.
struct Capture {
  int slot;
  int outer_slot;
};

struct Stmt;
using Body = std::vector<std::unique_ptr<Stmt>>;

struct Stmt {
  StmtKind kind;
  Location location;
  std::vector<ExprPtr> targets;
  ExprPtr value;
  std::vector<Body> bodies;
  Fn fn = Fn::Add;
  bool may_be_matrix_product = false;  // `*=` rather than `.*=`
  LoopOrder order = LoopOrder::Inferred;
  bool ends_with_semicolon = false;
  std::unique_ptr<Function> function;
  const Module* imported = nullptr;  // Resolved; null for a name of the standard library.
  std::vector<Capture>
      imported_variables;  // Resolved: copied from the imported file's frame once it has run.
};

struct Parameter {
  std::string name;
  Location location;
  TypeSpec type;
  ExprPtr default_value;  // Evaluated in the callee's frame, after the parameters before it.
  bool takes_rest = false;
  int slot = -1;  // Resolved.
};

enum class FunctionKind : uint8_t { Host, Device, Kernel };

// A function, a lambda, or the top-level statements of a file.
struct Function {
  std::string name;  // Empty for a lambda.
  Location location;
  FunctionKind kind = FunctionKind::Host;
  std::vector<std::string> generics;  // The names in `f[T]`; see compiler/sema/generics.h.
  std::vector<Parameter> parameters;
  std::vector<Parameter> outputs;
  Body body;
  ExprPtr result;   // A lambda's value, computed after its body; null if it ends with a statement.
  std::string doc;  // The comment lines directly above, without their `%`.
  // A class is defined as the function that makes its instances, with a parameter for each field.
  const Class* constructs = nullptr;

  // Resolved.
  const Module* module = nullptr;
  const Function* enclosing = nullptr;  // Null for a top-level function and for top-level statements.
  SharedVector<std::string> slot_names;
  std::vector<Capture> captures;
  int self_slot = -1;  // Where a nested function that names itself finds itself.
};

struct Class {
  enum class Kind : uint8_t { Constant, Mutable, Dynamic, Null };
  // An array of instances is an array for each number in them, so that neighbours fill a vector register.
  struct Column {
    std::string name;  // "mass", "v[0]" or "centre.x"
    const TypeSpec* type;
  };

  std::string name;
  Location location;
  Kind kind = Kind::Constant;
  std::span<const Parameter> fields;
  const Module* module = nullptr;

  // Resolved. Both are empty unless all fields are numbers, fixed vectors or such instances.
  std::vector<Column> columns;
  std::vector<int> first_columns;  // Of each field, and then their count.

  bool is_null() const { return kind == Kind::Null; }
  // -1 if there is none.
  int find(const std::string& field) const {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].name == field) return static_cast<int>(i);
    }
    return -1;
  }
};

inline bool is_constant(const Class* of_class) { return of_class && of_class->kind == Class::Kind::Constant; }

// Whether an array of such elements is kept in columns, rather than as a cell.
inline bool lies_in_columns(const TypeSpec& element) {
  return element.kind == TypeSpec::Kind::Instance && !element.is_reference &&
         !element.of_class->columns.empty();
}

// `nullptr` is its only instance.
inline const Class null_class{"nullptr", {}, Class::Kind::Null};
inline bool names_null(std::string_view name) { return name == "nullptr" || name == "null"; }

struct Module {
  std::unique_ptr<SourceFile> file;
  std::vector<std::unique_ptr<Class>> classes;
  std::vector<Parameter> aliases;  // `type name : type`
  Function top_level;  // Its slots are the file's variables; its Define statements, the file's functions.
};

}  // namespace qc::ast
