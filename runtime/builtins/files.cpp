// Images and arrays in files.
#include "runtime/builtins/files.h"

#include <algorithm>
#include <array>

#include "compiler/support/shapes.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/core/environment.h"
#include "runtime/graphics/picture.h"
#include "runtime/io/data_file.h"
#include "runtime/io/file.h"
#include "runtime/io/image.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

Results imread(const Call& call) {
  bool all_pages = false;
  Type type = call.scalar();
  for (int i = 1; i < call.count(); ++i) {
    if (call.string(i) == "pages") {
      all_pages = true;
    } else {
      type = real_type_argument(call, i, R"("pages" or an element type such as "uint8")");
    }
  }
  auto cell = std::make_shared<Cell>();
  ImageFile file = read_image(path_argument(call, 0), all_pages);
  warn_of(call, fmt::format("`imread` of \"{}\"", call.string(0)), file.doubts);
  bool is_exact = true;
  for (ArrayPtr& page : file.pages) {
    const ArrayPtr stored = std::move(page);
    cell->items.emplace_back(convert_samples(stored, type));
    if (!is_exact || !is_integer(type)) continue;
    is_exact = samples_fit(stored->type(), stored->read(), type, stored->count());
    if (!is_exact) warn_of_narrow_type(call, stored->type(), type);
  }
  return {all_pages ? cell : cell->items.front()};
}

// The least and greatest of 0 and the samples. NaNs take no part.
struct Spread {
  double low = 0;
  double high = 0;
};

template <class T>
Spread spread_of(std::span<const T> values) {
  // Separate lanes let the compiler use vector instructions.
  constexpr size_t lanes = 64;
  std::array<T, lanes> lows{};
  std::array<T, lanes> highs{};
  for (size_t at = 0; at < values.size(); at += lanes) {
    for (size_t k = 0, count = std::min(lanes, values.size() - at); k < count; ++k) {
      lows[k] = std::min(lows[k], values[at + k]);
      highs[k] = std::max(highs[k], values[at + k]);
    }
  }
  return {static_cast<double>(std::ranges::min(lows)), static_cast<double>(std::ranges::max(highs))};
}

// Advice on the third argument of `imwrite`.
std::string types_that_hold(Type type, Spread spread) {
  const bool fits_16_bits = spread.low >= 0 && spread.high <= 65535;
  if (fits_16_bits && is_integer(type)) return R"("uint16" for a .png or .tif file)";
  return fmt::format(R"("{}" for a .tif file{})", type_name(type, type == Type::F32 ? Type::F64 : Type::F32),
                     fits_16_bits ? R"(, "uint16" to round them)" : "");
}

void warn_of_lost_samples(const Call& call, const std::vector<ArrayPtr>& pages) {
  Spread all;
  std::optional<Type> saturated;
  for (const ArrayPtr& page : pages) {
    Spread spread;
    with_sample_type(page->type(), [&]<class T>(T) { spread = spread_of(samples<T>(*page)); });
    all = {std::min(all.low, spread.low), std::max(all.high, spread.high)};
    // A sharpened picture overshoots a little, and is meant to be clipped.
    if (spread.high > (is_integer(page->type()) ? 255 : 511)) saturated = page->type();
  }
  if (saturated) {
    call.context.warn(
        fmt::format("`imwrite` stores 8 bits, so values up to {:.7g} are saturated to 255", all.high),
        fmt::format(R"(scale them to 0..255, or add a type: {}, or "uint8" to clip them)",
                    types_that_hold(*saturated, all)));
  } else if (all.low == 0 && all.high > 0 && all.high <= 1) {
    call.context.warn(
        "`imwrite` does not scale, and all values lie in 0..1, so the picture is black",
        R"(write `255 * x`, or add a type: "single" for a .tif file, or "uint8" to round them)");
  } else if (all.high > 0 && (all.high > 1 || all.low > -0.5) &&
             std::ranges::all_of(pages,
                                 [](const ArrayPtr& page) { return is_nearly_in_unit_range(*page); })) {
    call.context.warn(
        fmt::format(
            "`imwrite` does not scale, and the values lie in {:.4g}..{:.4g}, so the picture is almost black",
            all.low, all.high),
        R"(write `imwrite(path, x, [0, 1])` to store 1 as white, or add the type "uint8" to round them)");
  }
}

Results imwrite(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  std::vector<ArrayPtr> pages;
  if (const Cell* cell = call.arguments[1].cell()) {
    if (cell->extents.rank > 0) call.reject(1, "an image or one row of images, as `lincell` gives it");
    for (const Value& item : cell->items) {
      if (!item.array()) call.reject(1, "an image or a cell of images");
      pages.push_back(std::get<ArrayPtr>(item));
    }
  } else {
    pages.push_back(call.array(1));
  }
  const bool has_range = call.count() > 2 && call.arguments[2].array();
  for (size_t i = 0; has_range && i < pages.size(); ++i) {
    const Value arguments[] = {pages[i], call.arguments[2]};
    pages[i] = std::get<ArrayPtr>(call.context.call_library("_stretched_to_bytes", arguments, call.location));
  }
  write_image(path, pages,
              call.count() > 2 && !has_range
                  ? real_type_argument(call, 2, R"(an element type such as "uint16" or "single")")
                  : Type::U8);
  // A bitmap only tells 0 from the rest.
  if (call.count() == 2 && lower_case_extension(path) != ".pbm") warn_of_lost_samples(call, pages);
  return {};
}

Results load(const Call& call) {
  Loaded loaded = load_value(path_argument(call, 0), call.count() > 1 ? call.string(1) : "");
  if (!loaded.left_out.empty()) {
    call.context.warn(fmt::format("`load` of \"{}\" leaves out {}", call.string(0), loaded.left_out),
                      "save these as plain numbers or text, or ask for the others by `load(path, name)`");
  }
  return {std::move(loaded.value)};
}

Results save(const Call& call) {
  save_value(path_argument(call, 0), call.arguments[1]);
  return {};
}

}  // namespace

std::filesystem::path path_argument(const Call& call, int i) {
  const std::string& text = call.string(i);
  if (text.empty() || text.find('\0') != text.npos) call.reject(i, "the name of a file");
  const std::string home(environment("HOME"));
  return !home.empty() && (text == "~" || text.starts_with("~/")) ? home + text.substr(1) : text;
}

Type real_type_argument(const Call& call, int i, std::string_view expected) {
  const std::optional<Type> type = element_type_named(call.string(i), call.scalar());
  if (!type || is_complex(*type)) call.reject(i, expected);
  return *type;
}

void warn_of(const Call& call, std::string_view subject, const Doubts& doubts) {
  std::string causes;
  std::string fixes;
  const auto add = [](std::string& all, std::string_view separator, const std::string& text) {
    if (all.find(text) == all.npos) all.append(all.empty() ? "" : separator).append(text);
  };
  for (const Doubt& doubt : doubts) {
    add(causes, ", and ", doubt.cause);
    add(fixes, "; ", doubt.fix);
  }
  if (!doubts.empty()) call.context.warn(fmt::format("{} {}", subject, causes), fixes);
}

void warn_of_narrow_type(const Call& call, Type stored, Type asked) {
  const std::string_view name = type_name(stored, call.scalar());
  report({.location = call.location,
          .message = fmt::format("the {} samples of \"{}\" were rounded and saturated to fit {}", name,
                                 call.string(0), type_name(asked)),
          .fix = fmt::format("to keep them, ask for \"{}\"", name),
          .is_warning = true});
}

Builtins file_builtins() {
  static constexpr Builtin table[] = {
      {"imread", 1, 3, imread},
      {"imwrite", 2, 3, imwrite},
      {"load", 1, 2, load},
      {"save", 2, 2, save},
  };
  return table;
}

}  // namespace qc
