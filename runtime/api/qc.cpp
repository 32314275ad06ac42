#include "runtime/api/qc.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "compiler/sema/imports.h"
#include "compiler/syntax/parser.h"
#include "runtime/builtins/format.h"
#include "runtime/embed/guest.h"
#include "runtime/launch/launcher.h"

struct qc_context {
  qc::Options options = qc::embed::default_options();
  std::unique_ptr<qc::embed::Guest> guest;
  std::string error;
  std::map<std::filesystem::path, const qc::SourceFile*> files;  // Those of the program, by absolute path.

  qc::embed::Guest& started() {
    if (!guest) guest = std::make_unique<qc::embed::Guest>(options);
    return *guest;
  }
};

namespace qc {
namespace {

using embed::View;

static_assert(QC_MAX_RANK <= max_rank && QC_FLOAT32 == static_cast<int>(Type::F32) &&
              QC_COMPLEX128 == static_cast<int>(Type::C64));

template <class Action>
qc_status attempt(qc_context* context, const Action& action) noexcept {
  if (!context) return QC_ERROR;
  try {
    action();
    context->error.clear();
    return QC_OK;
  } catch (...) {
    context->error = embed::current_failure().text;
    return QC_ERROR;
  }
}

std::string text_of(const char* text, std::string_view what) {
  if (!text) fail("{} is a null pointer", what);
  return text;
}

template <class T>
std::span<T> list_of(T* items, int count, std::string_view what) {
  if (count < 0 || (count > 0 && !items)) fail("there is no list of {} {}", count, what);
  return {items, static_cast<size_t>(count)};
}

Shape shape_of(const int64_t* extents, int rank, std::string_view what) {
  if (rank < 1 || rank > QC_MAX_RANK)
    fail("in the C interface, {} has 1 to {} dimensions, not {}", what, QC_MAX_RANK, rank);
  return Shape(list_of(extents, rank, "extents"));
}

void set_option(Options& options, const std::string& name, const std::string& value) {
  const auto number = [&](int most) {
    int parsed = -1;
    const char* end = value.data() + value.size();
    if (std::from_chars(value.data(), end, parsed).ptr != end || parsed < 0 || parsed > most) {
      fail("the option `{}` takes a number from 0 to {}, not \"{}\"", name, most, value);
    }
    return parsed;
  };
  if (name == "device") {
    options.device = value;
  } else if (name == "I") {
    options.import_folders.emplace_back(value);
  } else if (name == "threads") {
    options.threads = number(4096);
  } else if (name == "double") {
    options.scalar = number(1) ? Type::F64 : Type::F32;
  } else if (name == "quasar") {
    options.quasar = number(1);
  } else if (name == "check") {
    options.check = number(1) || options.check_nan;
  } else if (name == "check-nan") {
    options.check_nan = number(1);
    options.check |= options.check_nan;
  } else if (name == "explain") {
    options.explain = number(1);
  } else if (name == "no-cache") {
    options.use_cache = !number(1);
  } else {
    fail("there is no option `{}`", name);
  }
}

void note_file(qc_context& context, const ast::Module& module);

void note_imports(qc_context& context, const ast::Module& module) {
  for (const auto& statement : module.top_level.body) {
    if (statement->imported) note_file(context, *statement->imported);
  }
}

void note_file(qc_context& context, const ast::Module& module) {
  const SourceFile* file = module.file.get();
  if (file->is_library) return;
  const SourceFile*& known = context.files[std::filesystem::absolute(file->path)];
  if (std::exchange(known, file) != file) note_imports(context, module);
}

View view_of(const qc_value& array, DeviceChoice& devices) {
  if (static_cast<unsigned>(array.type) > QC_COMPLEX128) fail("an array's type is not a qc_type");
  if (array.flags & ~unsigned{QC_READ_ONLY | QC_ON_CUDA}) fail("an array has flags that qc does not know");
  View view{static_cast<Type>(array.type), shape_of(array.shape, array.rank, "an array")};
  std::copy_n(array.strides, array.rank, view.strides.begin());
  view.data = static_cast<std::byte*>(array.data);
  if (!view.data && std::ranges::min(view.shape.extents) > 0) fail("an array's data is a null pointer");
  view.is_read_only = array.flags & QC_READ_ONLY;
  if (array.flags & QC_ON_CUDA) {
    devices.expect_cuda_memory(std::nullopt);
    const Device& device = devices.current();
    if (device.kind() != Device::Kind::Cuda)
      fail("an array is on CUDA, but the program runs on {}", device.name());
    view.cuda_device = std::stoi(device.name().substr(std::string_view("cuda:").size()));
  }
  return view;
}

qc_kind kind_of(Type type) { return is_integer(type) ? QC_INTEGER : is_complex(type) ? QC_COMPLEX : QC_REAL; }

Number import_number(const qc_value& value, Type scalar) {
  if (value.flags != QC_KEEP_TYPE) {
    return value.kind == QC_INTEGER ? Number::of_count(value.integer)
           : value.kind == QC_REAL  ? Number::of_real(value.real, scalar)
                                    : Number::of_complex({value.real, value.imag}, complex_type(scalar));
  }
  const auto type = static_cast<Type>(value.type);
  if (static_cast<unsigned>(value.type) > QC_COMPLEX128 || kind_of(type) != value.kind)
    fail("a number's type does not suit its kind");
  return value.kind == QC_INTEGER
             ? Number::of_integer(type == Type::Bool ? value.integer != 0 : value.integer, type)
         : value.kind == QC_REAL ? Number::of_real(value.real, type)
                                 : Number::of_complex({value.real, value.imag}, type);
}

qc_value export_number(const Number& number) {
  return {.kind = kind_of(number.type),
          .type = static_cast<qc_type>(number.type),
          .integer = is_integer(number.type) ? number.integer : 0,
          .real = number.as_double(),
          .imag = is_complex(number.type) ? number.imag : 0};
}

bool can_export(const Value& value) {
  return value.number() || value.string() || (value.array() && value.array()->rank() <= QC_MAX_RANK);
}

Value import_value(const qc_value& value, Session& session, embed::Loans& loans) {
  switch (value.kind) {
    case QC_INTEGER:
    case QC_REAL:
    case QC_COMPLEX: return import_number(value, session.options().scalar);
    case QC_STRING: return Value::of_string(text_of(value.text, "a string"));
    case QC_NAME: return embed::lookup(session, text_of(value.text, "a name"));
    case QC_ARRAY: return loans.add(view_of(value, session.launcher().devices()));
    default: fail("an argument has no value");
  }
}

qc_value export_value(Value value, Type scalar) {
  qc_value result{};
  if (value.number()) return export_number(*value.number());
  if (Array* array = value.array()) {
    shape_of(array->shape().extents.data(), array->rank(), "a result");
    array->evict();
    result = qc_array(static_cast<qc_type>(array->type()), array->write(), array->rank(),
                      array->shape().extents.data(), nullptr);
  } else if (value.string()) {
    result = qc_string(value.string()->c_str());
  } else {
    fail("a result has the type {}, but only numbers, strings and arrays can pass to C",
         type_text(value, scalar));
  }
  result.owner = new Value(std::move(value));
  return result;
}

using Invoke = std::function<std::vector<Value>(Session&, std::vector<Value> function_and_arguments)>;

void exchange(embed::Guest& guest, const std::string& name, std::span<const qc_value> arguments,
              std::span<qc_value> results, const Invoke& invoke) {
  embed::Loans loans;
  std::vector<Value> values;
  guest.run([&](Session& session) {
    values.push_back(embed::lookup(session, name));
    for (const qc_value& argument : arguments) values.push_back(import_value(argument, session, loans));
  });
  std::vector<Value> given;
  guest.run(loans, [&](Session& session) { given = invoke(session, std::move(values)); });
  if (given.size() < results.size())
    fail("`{}` gives {} results, not {}", name, given.size(), results.size());
  guest.run([&](Session& session) {
    for (size_t i = 0; i < results.size(); ++i) {
      if (given[i].is_defined())
        results[i] = export_value(embed::detach(std::move(given[i])), session.options().scalar);
    }
  });
}

qc_status call(qc_context* context, const char* name, const qc_value* arguments, int argument_count,
               qc_value* results, int result_count, const Invoke& invoke) {
  // The results are stored last, as they may lie where the arguments do.
  std::vector<qc_value> given;
  const qc_status status = attempt(context, [&] {
    given.resize(list_of(results, result_count, "results").size());
    exchange(context->started(), text_of(name, "the function's name"),
             list_of(arguments, argument_count, "arguments"), given, invoke);
  });
  if (status != QC_OK) std::ranges::for_each(given, [](qc_value& result) { qc_release(&result); });
  std::ranges::copy(given, results);
  return status;
}

}  // namespace
}  // namespace qc

const char* qc_version() { return QC_VERSION; }

qc_context* qc_create() try { return new qc_context; } catch (const std::exception&) {
  return nullptr;
}

void qc_destroy(qc_context* context) { delete context; }

const char* qc_error(const qc_context* context) {
  return context ? context->error.c_str() : "the context is a null pointer";
}

qc_status qc_set_option(qc_context* context, const char* name, const char* value) {
  return qc::attempt(context, [&] {
    if (context->guest) qc::fail("options are set before anything is loaded or called");
    qc::set_option(context->options, qc::text_of(name, "the option's name"), qc::text_of(value, "its value"));
  });
}

qc_status qc_load_file(qc_context* context, const char* path) {
  return qc::attempt(context, [&] {
    context->started().run([&](qc::Session& session) {
      session.load_file(qc::text_of(path, "the path"));
      context->files.clear();
      qc::note_file(*context, *session.current_module());
    });
  });
}

qc_status qc_load_text(qc_context* context, const char* name, const char* text) {
  return qc::attempt(context, [&] {
    context->started().run([&](qc::Session& session) {
      session.run_text(qc::text_of(name, "the name"), qc::text_of(text, "the text"));
      qc::note_imports(*context, *session.current_module());
    });
  });
}

int qc_files_changed(const qc_context* context) try {
  return context && std::ranges::any_of(context->files, [](const auto& file) {
           qc::SourceFile now{file.first, qc::sema::read_source(file.first, {})};
           qc::syntax::prepare_text(now);
           return now.text != file.second->text;
         });
} catch (...) {
  return 1;
}

qc_value qc_integer(int64_t value) { return {.kind = QC_INTEGER, .integer = value}; }
qc_value qc_real(double value) { return {.kind = QC_REAL, .real = value}; }
qc_value qc_complex(double real, double imag) { return {.kind = QC_COMPLEX, .real = real, .imag = imag}; }
qc_value qc_string(const char* text) { return {.kind = QC_STRING, .text = text}; }
qc_value qc_name(const char* name) { return {.kind = QC_NAME, .text = name}; }

qc_value qc_number(qc_type type, const void* data) {
  // The call that gets it says that it has no value.
  if (!data || static_cast<unsigned>(type) > QC_COMPLEX128) return {};
  qc_value number = qc::export_number(qc::Number::load(static_cast<qc::Type>(type), data));
  number.flags = QC_KEEP_TYPE;
  return number;
}

qc_value qc_array(qc_type type, void* data, int rank, const int64_t* shape, const int64_t* strides) {
  qc_value array{.kind = QC_ARRAY, .type = type, .data = data, .rank = shape ? rank : 0};
  // The call that gets such an array says what is wrong with it.
  if (array.rank < 1 || rank > QC_MAX_RANK || static_cast<unsigned>(type) > QC_COMPLEX128) return array;
  std::copy_n(shape, rank, array.shape);
  const auto dense = qc::View::dense(static_cast<qc::Type>(type), qc::Shape(std::span(shape, rank)), nullptr);
  std::copy_n(strides ? strides : dense.strides.data(), rank, array.strides);
  return array;
}

qc_status qc_call(qc_context* context, const char* function, const qc_value* arguments, int argument_count,
                  qc_value* results, int result_count) {
  return qc::call(context, function, arguments, argument_count, results, result_count,
                  [result_count](qc::Session& session, const std::vector<qc::Value>& values) {
                    return qc::embed::call(session, values.front(), std::span(values).subspan(1),
                                           result_count);
                  });
}

qc_status qc_evaluate(qc_context* context, const char* function, const qc_value* arguments,
                      int argument_count, qc_value* result) {
  return qc::call(context, function, arguments, argument_count, result, 1,
                  [](qc::Session& session, const std::vector<qc::Value>& values) {
                    auto given = qc::embed::call(session, values.front(), std::span(values).subspan(1), 0);
                    given.resize(1);
                    if (!qc::can_export(given[0])) given[0] = {};
                    return given;
                  });
}

qc_status qc_launch(qc_context* context, const char* kernel, const int64_t* grid, int rank,
                    const qc_value* arguments, int argument_count, qc_value* results, int result_count) {
  return qc::call(context, kernel, arguments, argument_count, results, result_count,
                  [grid, rank](qc::Session& session, const std::vector<qc::Value>& values) {
                    return qc::embed::launch(session, {qc::shape_of(grid, rank, "a grid")}, values);
                  });
}

void qc_release(qc_value* result) {
  if (result) delete static_cast<qc::Value*>(std::exchange(*result, {}).owner);
}
