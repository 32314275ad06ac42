#include <algorithm>
#include <utility>

#include "compiler/syntax/tree_builder.h"
#include "compiler/syntax/words.h"

namespace qc::syntax {
namespace {

using ast::ExprKind;
using ast::ExprPtr;
using ast::StmtKind;

std::unique_ptr<ast::Stmt> make_stmt(StmtKind kind, Location location, ExprPtr value = nullptr) {
  return std::make_unique<ast::Stmt>(ast::Stmt{kind, location, {}, std::move(value)});
}

bool is_print(const ast::Expr& expr) {
  return expr.kind == ExprKind::Call && expr.operands[0]->kind == ExprKind::Name &&
         expr.operands[0]->text == "print";
}

}  // namespace

ast::Body TreeBuilder::file(Parser::FileContext* context) {
  return context->body ? block(context->body, true) : ast::Body();
}

ast::Body TreeBuilder::block(Parser::BlockContext* context, bool is_file) {
  ast::Body body;
  for (Parser::StatementContext* item : context->statements)
    if (StmtPtr stmt = statement(item, is_file)) body.push_back(std::move(stmt));
  return body;
}

TreeBuilder::StmtPtr TreeBuilder::statement(Parser::StatementContext* context, bool in_file) {
  switch (token(context->start).type) {
    case IF: return if_block(context->asIf);
    case PARALLEL_FOR:
    case SERIAL_FOR:
    case FOR: return for_block(context->asFor);
    case WHILE:
      return conditional_loop(StmtKind::While, context, context->asWhile->test, context->asWhile->body);
    case REPEAT:
      return conditional_loop(StmtKind::Repeat, context, context->asRepeat->test, context->asRepeat->body);
    case MATCH: return match_block(context->asMatch);
    case TRY: return try_block(context->asTry);
    case FUNCTION: return definition(context->asFunction, in_file);
    case CLASS: return class_block(context->asClass, in_file);
    default: return line(context->asLine, in_file);
  }
}

TreeBuilder::StmtPtr TreeBuilder::line(Parser::LineContext* context, bool in_file) {
  if (context->exception) return nullptr;
  StmtPtr stmt;
  switch (token(context->start).type) {
    case BREAK: stmt = make_stmt(StmtKind::Break, start(context)); break;
    case CONTINUE: stmt = make_stmt(StmtKind::Continue, start(context)); break;
    case RETURN: stmt = make_stmt(StmtKind::Return, start(context)); break;
    case SYNCTHREADS: stmt = make_stmt(StmtKind::Barrier, start(context)); break;
    case IMPORT:
      require_file(in_file, token(context->start));
      stmt = make_stmt(StmtKind::Import, start(context), atom(token(context->path)));
      // A path has no escapes.
      stmt->value->text = token(context->path).text.substr(1);
      stmt->value->text.pop_back();
      break;
    case ALIAS: {
      require_file(in_file, token(context->start));
      const Token& name = token(context->name);
      module_.aliases.push_back({std::string(name.text), name.location, type(context->aliased)});
      return nullptr;
    }
    default: stmt = action(context->done);
  }
  stmt->ends_with_semicolon = token(context->separator).text == ";";
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::action(Parser::ActionContext* context) {
  Location location = start(context);
  if (context->function) return make_stmt(StmtKind::Expression, location, lambda(context->function));
  if (!context->left) {
    ExprPtr call = make_expr(ExprKind::Call, location, atom(token(context->start)));
    for (Parser::ArgumentContext* item : context->printed) call->operands.push_back(argument(item));
    return make_stmt(StmtKind::Expression, location, std::move(call));
  }
  ExprPtr left = value(context->left);
  if (context->annotation) annotate(*left, context->annotation);
  if (!context->op && !(left->kind == ExprKind::Name && left->annotation))
    return make_stmt(StmtKind::Expression, location, std::move(left));

  std::vector<ExprPtr> parts;
  parts.push_back(std::move(left));
  for (Parser::ExpressionContext* right : context->right) parts.push_back(expression(right));
  if (parts.size() > 2) return chain(location, std::move(parts));
  if (context->op && token(context->op).is(ASSIGN))
    return assignment(location, std::move(parts[0]), std::move(parts[1]));

  StmtPtr stmt =
      make_stmt(StmtKind::Declare, location, context->op ? std::move(parts[1]) : value(context->left));
  if (context->op) {
    std::string_view sign = token(context->op).text;
    stmt->kind = StmtKind::Update;
    stmt->fn = operator_fn(sign.substr(0, sign.size() - 1));
    stmt->may_be_matrix_product = sign == "*=";
    if (parts[0]->annotation || parts[0]->kind == ExprKind::Discard)
      errors_.add(token(context->op).location, fmt::format("`{}` needs a variable that has a value", sign),
                  "write `=`");
  }
  check_target(*stmt->targets.emplace_back(std::move(parts[0])));
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::assignment(Location location, ExprPtr left, ExprPtr right) {
  StmtPtr stmt = make_stmt(StmtKind::Assign, location, std::move(right));
  if (left->kind == ExprKind::Vector) {
    stmt->kind = StmtKind::Unpack;
    stmt->targets = std::move(left->operands);
  } else {
    stmt->targets.push_back(std::move(left));
  }
  for (const ExprPtr& target : stmt->targets) check_target(*target);
  return stmt;
}

// `a = b = c` is a block that keeps c in a variable of its own, assigns that to b and a, and lets it go.
TreeBuilder::StmtPtr TreeBuilder::chain(Location location, std::vector<ExprPtr> parts) {
  const auto held = [&] { return atom({NAME, ast::chained_value, location}); };
  const auto one = [&] { return atom({INTEGER, "1", location}); };
  StmtPtr stmt = make_stmt(StmtKind::If, location, one());
  stmt->bodies.resize(2);
  ast::Body& body = stmt->bodies[0];
  body.push_back(assignment(location, held(), std::move(parts.back())));
  for (size_t i = parts.size() - 1; i-- > 0;)
    body.push_back(assignment(location, std::move(parts[i]), held()));
  body.push_back(assignment(location, held(), one()));
  return stmt;
}

void TreeBuilder::check_target(const ast::Expr& target) {
  if (target.kind == ExprKind::Call) {
    const ast::Expr& callee = *target.operands[0];
    errors_.add(target.location, "an element is assigned with square brackets",
                fmt::format("write `{}[...]`; indices count from 0",
                            callee.kind == ExprKind::Name ? callee.text : "x"));
  } else if (target.kind == ExprKind::Index || target.kind == ExprKind::Field) {
    const std::optional<ast::TypeSpec>& type = target.annotation;
    if (type && (target.kind == ExprKind::Index || type->mode != Boundary::Default || type->is_const ||
                 type->interpolation != Interpolation::None))
      errors_.add(target.location, "only a variable can be declared with a type or a mode");
  } else if (target.kind != ExprKind::Name && target.kind != ExprKind::Discard) {
    errors_.add(target.location, "only a variable, an element or a field can be assigned",
                "compare with `==` or `!=`");
  }
}

TreeBuilder::StmtPtr TreeBuilder::if_block(Parser::IfBlockContext* context) {
  size_t count = context->conditions.size();
  ast::Body otherwise = context->bodies.size() > count ? block(context->bodies.back()) : ast::Body();
  for (size_t i = count; i-- > 0;) {
    Location location = i == 0 ? start(context) : token(context->elseifs[i - 1]).location;
    StmtPtr stmt = make_stmt(StmtKind::If, location, condition(context->conditions[i]));
    stmt->bodies.push_back(block(context->bodies[i]));
    stmt->bodies.push_back(std::exchange(otherwise, {}));
    otherwise.push_back(std::move(stmt));
  }
  return std::move(otherwise[0]);
}

TreeBuilder::StmtPtr TreeBuilder::for_block(Parser::ForBlockContext* context) {
  StmtPtr stmt = make_stmt(StmtKind::For, token(context->keyword).location);
  if (context->order)
    stmt->order = token(context->order).is(PARALLEL_FOR) ? ast::LoopOrder::Parallel : ast::LoopOrder::Serial;
  if (Parser::CounterContext* counter = context->head; !counter->exception) {
    Token name = token(counter->name);
    name.type = NAME;  // A counter called `_` is a variable that nothing can read.
    stmt->targets.push_back(atom(name));
    stmt->value = expression(counter->value);
  }
  stmt->bodies.push_back(block(context->body));
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::conditional_loop(StmtKind kind, antlr4::ParserRuleContext* context,
                                                   Parser::ConditionContext* test,
                                                   Parser::BlockContext* body) {
  StmtPtr stmt = make_stmt(kind, start(context), condition(test));
  stmt->bodies.push_back(block(body));
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::match_block(Parser::MatchBlockContext* context) {
  StmtPtr stmt = make_stmt(StmtKind::Match, start(context));
  if (!context->head->exception) stmt->value = expression(context->head->value);
  for (Parser::PatternContext* pattern : context->patterns)
    if (!pattern->exception) stmt->targets.push_back(value(pattern->value));
  for (Parser::BlockContext* body : context->bodies) stmt->bodies.push_back(block(body));
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::try_block(Parser::TryBlockContext* context) {
  StmtPtr stmt = make_stmt(StmtKind::Try, start(context));
  stmt->bodies.push_back(block(context->attempt));
  stmt->bodies.push_back(context->handler ? block(context->handler) : ast::Body());
  if (context->handler && context->message->name)
    stmt->targets.push_back(atom(token(context->message->name)));
  return stmt;
}

TreeBuilder::StmtPtr TreeBuilder::definition(Parser::DefinitionContext* context, bool in_file) {
  StmtPtr stmt = make_stmt(StmtKind::Define, start(context));
  stmt->function = std::make_unique<ast::Function>();
  ast::Function& function = *stmt->function;
  if (Parser::SignatureContext* signature = context->head; !signature->exception) {
    const Token& name = token(signature->name);
    function.name = name.text;
    function.location = name.location;
    function.kind = function_kind(signature->kind);
    function.doc = comment_above(token(context->start));
    for (antlr4::Token* generic : signature->generics) function.generics.emplace_back(token(generic).text);
    function.parameters = parameters(signature->list);
    for (Parser::OutputContext* output : signature->outputs)
      function.outputs.push_back(
          {std::string(token(output->name).text), start(output), type(output->declared)});
    for (ast::Parameter& output : function.outputs) output.type.is_result = true;
    if (!in_file) stmt->targets.push_back(atom(name));
  }
  function.body = block(context->body);
  return stmt;
}

void TreeBuilder::require_file(bool in_file, const Token& word) {
  if (!in_file)
    errors_.add(word.location, fmt::format("`{}` cannot stand inside a block or a function", word.text),
                "move it to the top of the file");
}

TreeBuilder::StmtPtr TreeBuilder::class_block(Parser::ClassBlockContext* context, bool in_file) {
  require_file(in_file, token(context->start));
  StmtPtr stmt = make_stmt(StmtKind::Define, start(context));
  const Token& name = token(context->name);
  stmt->function = std::make_unique<ast::Function>(ast::Function{std::string(name.text), name.location});
  ast::Function& constructor = *stmt->function;
  constructor.doc = comment_above(token(context->start));
  for (const StmtPtr& line : block(context->body)) {
    const bool has_no_type = line->kind == StmtKind::Expression && line->value->kind == ExprKind::Name;
    if (line->kind != StmtKind::Declare && !has_no_type) {
      errors_.add(
          line->location, "a class holds only lines of the form `field : type`",
          fmt::format("end it above this line; a method is a function of `self : {0}`, and a function "
                      "called `{0}` can give the fields their first values",
                      name.text));
    } else if (std::ranges::count(constructor.parameters, line->value->text, &ast::Parameter::name) > 0) {
      errors_.add(line->location, fmt::format("two fields are called `{}`", line->value->text));
    } else {
      const ast::TypeSpec type =
          has_no_type ? ast::TypeSpec{.text = "??"} : line->targets[0]->annotation.value();
      ExprPtr blank = make_expr(ExprKind::Make, line->location);
      blank->made = std::make_unique<ast::TypeSpec>(type);
      constructor.parameters.push_back({line->value->text, line->location, type, std::move(blank)});
    }
  }
  const std::string_view word = token(context->words[0]).text;
  const ast::Class::Kind kind = word == "mutable"   ? ast::Class::Kind::Mutable
                                : word == "dynamic" ? ast::Class::Kind::Dynamic
                                                    : ast::Class::Kind::Constant;
  module_.classes.push_back(std::make_unique<ast::Class>(
      ast::Class{constructor.name, name.location, kind, constructor.parameters, &module_}));
  constructor.constructs = module_.classes.back().get();
  return stmt;
}

ExprPtr TreeBuilder::lambda(Parser::LambdaContext* context) {
  ExprPtr expr = make_expr(ExprKind::Lambda, start(context));
  expr->function = std::make_unique<ast::Function>();
  ast::Function& function = *expr->function;
  function.location = expr->location;
  function.kind = function_kind(context->kind);
  function.parameters = parameters(context->list);
  if (context->name)
    function.parameters.push_back({std::string(token(context->name).text), token(context->name).location});
  if (context->body)
    function.body = block(context->body);
  else
    function.body.push_back(action(context->done));
  if (function.body.empty()) return expr;

  ast::Stmt& last = *function.body.back();
  if (last.kind == StmtKind::Update && last.fn == Fn::BitXor && last.targets[0]->kind == ExprKind::Name)
    errors_.add(last.location, "`~=` is not a comparison: it updates a variable by exclusive or",
                "write `!=`");
  if (last.kind == StmtKind::Expression && !is_print(*last.value)) {
    function.result = std::move(last.value);
    function.body.pop_back();
  }
  return expr;
}

std::vector<ast::Parameter> TreeBuilder::parameters(Parser::ParametersContext* context) {
  std::vector<ast::Parameter> list;
  if (!context) return list;
  for (Parser::ParameterContext* item : context->items) {
    if (!list.empty() && list.back().takes_rest)
      errors_.add(list.back().location, fmt::format("`...{}` must be the last parameter", list.back().name));
    const Token& name = token(item->name);
    list.push_back({std::string(name.text), name.location, type(item->declared),
                    item->value ? expression(item->value) : nullptr, item->rest != nullptr});
  }
  return list;
}

ast::FunctionKind TreeBuilder::function_kind(antlr4::Token* word) {
  return !word                    ? ast::FunctionKind::Host
         : token(word).is(KERNEL) ? ast::FunctionKind::Kernel
                                  : ast::FunctionKind::Device;
}

}  // namespace qc::syntax
