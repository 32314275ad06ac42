#include "runtime/builtins/colours.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/support/spelling.h"
#include "runtime/builtins/elements.h"
#include "runtime/graphics/plot.h"

namespace qc {
namespace {

// Its multiples spread evenly over 0..1, and those that follow each other lie far apart.
double scattered(double label) { return std::fmod(label * (std::numbers::phi - 1), 1); }

class Labels {
 public:
  Labels(const Call& call, int i) : array_(convert_samples(image_argument(call, i), Type::F64)) {
    if (array_->shape()[2] != 1) call.reject(i, "a mat of labels (of a volume, take one slice)");
    for (const double label : values()) {
      if (!(label >= 0 && std::isfinite(label) && label == std::floor(label)))
        fail("`{}` needs labels that are whole numbers from 0, not {:.7g}", call.name, label);
      count_ = std::max(count_, label);
    }
  }

  // The labels spread over a named map, and take a matrix's rows in turn.
  void take_colours(const Call& call, int i) {
    map_ = colour_map_argument(call, i);
    is_named_ = call.arguments[i].string() != nullptr;
  }
  void shuffle() { is_shuffled_ = true; }

  int64_t rows() const { return array_->shape()[0]; }
  int64_t columns() const { return array_->shape()[1]; }

  // Mixes each label's colour into its pixels.
  void paint(Array& rgb, double opacity) const {
    const std::span<Colour> pixels = writable_samples<Colour>(rgb);
    const std::span<const double> labels = values();
    const auto mix = [&](uint8_t under, uint8_t over) {
      return static_cast<uint8_t>(std::lround(under + opacity * (over - under)));
    };
    for (size_t at = 0; at < labels.size(); ++at) {
      if (labels[at] == 0) continue;
      const Colour over = colour(labels[at]);
      Colour& pixel = pixels[at];
      pixel = {mix(pixel.red, over.red), mix(pixel.green, over.green), mix(pixel.blue, over.blue)};
    }
  }

 private:
  std::span<const double> values() const { return samples<double>(*array_); }

  Colour colour(double label) const {
    if (map_.empty()) {
      // Labels whose hues are close, such as 1, 6, 9 and 14, mostly differ in shade.
      constexpr std::pair<double, double> shades[] = {{0.9, 1}, {1, 0.75}, {0.6, 1}};
      const auto [saturation, value] = shades[static_cast<int>(std::fmod(label - 1, 3))];
      return colour_of_hue(scattered(label), saturation, value);
    }
    if (is_shuffled_) return colour_at(map_, scattered(label));
    if (is_named_) return colour_at(map_, Interval{1, count_}.position(label));
    return map_[static_cast<size_t>(std::fmod(label - 1, static_cast<double>(map_.size())))];
  }

  ArrayPtr array_;
  double count_ = 0;
  ColourMap map_;
  bool is_named_ = false;
  bool is_shuffled_ = false;
};

Colour colour_argument(const Call& call, int i) {
  if (const std::string* letter = call.arguments[i].string()) {
    if (letter->size() == 1 && lettered_colour((*letter)[0])) return *lettered_colour((*letter)[0]);
  } else if (call.array(i)->count() == 3) {
    return colour_map_argument(call, i)[0];
  }
  call.reject(i, R"(a colour, such as "k" or [0, 0, 0])");
}

// The image under labels cannot be given a range, so one that fits neither 0..1 nor 0..255 takes its own.
Interval backdrop_range(Array& image) {
  if (is_nearly_in_unit_range(image)) return {0, 1};
  const Interval range = value_range(image).value_or(Interval{});
  const double overshoot = is_integer(image.type()) ? 0 : 256;
  return range.low < -overshoot || range.high > 255 + overshoot ? range : Interval{0, 255};
}

}  // namespace

ArrayPtr image_argument(const Call& call, int i) {
  const ArrayPtr image = real_array(call, i);
  const Shape& shape = image->shape();
  if (image->count() == 0 || shape[2] > 4 || shape.count_from(3) != 1)
    call.reject(i, "an image of 1 to 4 channels");
  return image->rank() == 1 ? view_of(image, image->type(), {1, image->count()}) : image;
}

ColourMap colour_map_argument(const Call& call, int i) {
  if (const std::string* name = call.arguments[i].string()) return named_colour_map(*name);
  constexpr std::string_view expected = R"(a name such as "viridis", or a mat of three columns in 0..1)";
  if (!call.arguments[i].array()) call.reject(i, expected);
  const ArrayPtr matrix = convert_samples(real_array(call, i), Type::F64);
  const Shape shape = visible_shape(*matrix);
  const std::span<const double> parts = samples<double>(*matrix);
  const auto all_within = [&](double white, bool are_whole) {
    return std::ranges::all_of(parts, [&](double part) {
      return part > -0.01 && part < white + 0.01 && (!are_whole || part == std::floor(part));
    });
  };
  const double white = all_within(1, false) ? 1 : 255;
  if (parts.empty() || shape[1] != 3 || shape.count_from(2) != 1 || !all_within(white, white > 1))
    call.reject(i, expected);
  ColourMap map;
  for (size_t at = 0; at < parts.size(); at += 3)
    map.push_back(colour_of(parts[at] / white, parts[at + 1] / white, parts[at + 2] / white));
  return map;
}

ArrayPtr colour_matrix(const ColourMap& map, Type type) {
  auto matrix = std::make_shared<Array>(Type::F64, Shape{std::ssize(map), 3});
  double* part = writable_samples<double>(*matrix).data();
  for (const Colour colour : map)
    for (const uint8_t level : {colour.red, colour.green, colour.blue}) *part++ = level / 255.0;
  return convert_samples(matrix, type);
}

Results label2rgb(const Call& call) {
  Labels labels(call, 0);
  if (call.count() > 1) labels.take_colours(call, 1);
  const Colour background = call.count() > 2 ? colour_argument(call, 2) : Colour{255, 255, 255};
  if (call.count() > 3 && call.string(3) != "noshuffle") {
    if (call.string(3) != "shuffle") call.reject(3, R"("shuffle" or "noshuffle")");
    labels.shuffle();
  }
  auto rgb = std::make_shared<Array>(Type::U8, Shape{labels.rows(), labels.columns(), 3});
  std::ranges::fill(writable_samples<Colour>(*rgb), background);
  labels.paint(*rgb, 1);
  return {rgb};
}

Results labeloverlay(const Call& call) {
  const ArrayPtr image = image_argument(call, 0);
  Labels labels(call, 1);
  if (image->shape()[0] != labels.rows() || image->shape()[1] != labels.columns()) {
    fail("`labeloverlay` needs a label for each pixel, but the sizes are {} and {}", image->shape().text(),
         visible_shape(*call.array(1)).text());
  }
  double transparency = 0.5;
  for (int i = 2; i < call.count(); i += 2) {
    const std::string* name = call.arguments[i].string();
    const std::string option = name && i + 1 < call.count() ? lower_case(*name) : "";
    if (option == "colormap") {
      labels.take_colours(call, i + 1);
    } else if (option == "transparency") {
      transparency = call.real(i + 1);
      if (!(transparency >= 0 && transparency <= 1)) call.reject(i + 1, "a transparency from 0 to 1");
    } else {
      call.reject(i, R"("Transparency" or "Colormap", followed by its value)");
    }
  }
  const ArrayPtr rgb =
      resample_to_rgb(*to_picture(*image, backdrop_range(*image)), labels.rows(), labels.columns());
  labels.paint(*rgb, 1 - transparency);
  return {rgb};
}

}  // namespace qc
