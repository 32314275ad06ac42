#include <png.h>

#include <cstring>

#include "compiler/support/error.h"
#include "runtime/io/codec.h"
#include "runtime/io/plugin/exif.h"
#include "runtime/io/plugin/png_rows.h"

namespace qc {
namespace {

// libpng's error handler must not return. The exception unwinds through the library, as longjmp would.
[[noreturn]] void on_error(png_structp /*png*/, const char* message) {
  fail("the PNG is damaged: {}", message);
}
void on_warning(png_structp /*png*/, const char* /*message*/) {}

struct Png {
  Png(decltype(png_create_read_struct) create, void (*destroy)(png_structpp, png_infopp))
      : png(create(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning)),
        info(png_create_info_struct(png)),
        destroy(destroy) {
    if (!info) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // make_image has ours.
  }
  Png(const Png&) = delete;
  ~Png() { destroy(&png, &info); }

  png_structp png;
  png_infop info;
  void (*destroy)(png_structpp, png_infopp);
};

void read_bytes(png_structp png, png_bytep target, size_t count) {
  std::memcpy(target, static_cast<ByteReader*>(png_get_io_ptr(png))->take(count).data(), count);
}

void write_bytes(png_structp png, png_bytep source, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(source), count);
}

int orientation(png_structp png, png_infop info) {
  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  if (!png_get_eXIf_1(png, info, &size, &exif)) return 1;
  return exif_orientation(std::string(exif_signature).append(reinterpret_cast<const char*>(exif), size));
}

// It has read up to the pixels.
struct PngReader : Png {
  explicit PngReader(std::string_view file)
      : Png(png_create_read_struct,
            [](png_structpp p, png_infopp i) { png_destroy_read_struct(p, i, nullptr); }),
        bytes(file) {
    png_set_read_fn(png, &bytes, read_bytes);
    png_read_info(png, info);
    png_set_swap(png);
  }

  ArrayPtr blank_image(int channels) const {
    return make_image(png_get_bit_depth(png, info) == 16 ? Type::U16 : Type::U8,
                      png_get_image_height(png, info), png_get_image_width(png, info), channels);
  }

  // Once the transformations are set. Gives the number of passes over the rows.
  int start(const Array& image) const {
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != image.bytes() / image.shape()[0])
      fail("this kind of PNG is not supported");
    return passes;
  }

  ByteReader bytes;
};

ArrayPtr decode(std::string_view file) {
  PngReader reader(file);
  png_structp png = reader.png;
  png_infop info = reader.info;
  const int colour = png_get_color_type(png, info);
  const ArrayPtr image =
      reader.blank_image(colour == PNG_COLOR_TYPE_PALETTE ? 3 : png_get_channels(png, info));
  png_set_expand(png);
  if (!(colour & PNG_COLOR_MASK_ALPHA)) png_set_strip_alpha(png);  // What expanding makes of tRNS.
  const int passes = reader.start(*image);

  const int64_t rows = image->shape()[0];
  uint8_t* pixels = writable_samples<uint8_t>(*image).data();
  for (int64_t step = 0; step < passes * rows; ++step)
    png_read_row(png, pixels + step % rows * png_get_rowbytes(png, info), nullptr);
  png_read_end(png, info);
  return orient(image, orientation(png, info));
}

void read_stored(const InputFile& input, VolumeSink& sink) {
  const std::string file = input.read(0, input.size());
  PngReader reader(file);
  png_structp png = reader.png;
  const ArrayPtr image = reader.blank_image(png_get_channels(png, reader.info));
  const Shape& shape = image->shape();
  const int64_t rows = shape[0];
  if (rows * png_get_rowbytes(png, reader.info) > max_deflate_ratio * file.size())
    fail("the PNG is truncated: {} bytes cannot hold an image of size {}", file.size(), shape.text());
  png_set_packing(png);
  const int passes = reader.start(*image);
  if (is_animated_png(file))
    sink.warn("is an animation, of which only the first frame is read", "save the frames as a TIFF stack");
  sink.start({{'Y', rows}, {'X', shape[1]}, {'S', shape[2]}}, "", image->type());

  // Only an interlaced image is in memory as a whole.
  Array kept(image->type(), {passes > 1 ? rows : 1, shape.count_from(1)});
  for (int64_t step = 0; step < passes * rows; ++step) {
    uint8_t* row =
        &writable_samples<uint8_t>(kept)[step % kept.shape()[0] * png_get_rowbytes(png, reader.info)];
    png_read_row(png, row, nullptr);
    if (step / rows == passes - 1) sink.put(step % rows * kept.shape()[1], row, kept.shape()[1]);
  }
  png_read_end(png, reader.info);
}

std::string encode(Array& image) {
  constexpr int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  const Shape& shape = image.shape();
  const Png writer(png_create_write_struct, png_destroy_write_struct);
  png_structp png = writer.png;
  std::string file;
  png_set_write_fn(png, &file, write_bytes, [](png_structp) {});
  png_set_IHDR(png, writer.info, shape[1], shape[0], 8 * byte_size(image.type()), colours[shape[2] - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, writer.info);
  const auto write_chunk = [&](const char* name, std::span<const uint8_t> data) {
    png_write_chunk(png, reinterpret_cast<png_const_bytep>(name), data.data(), data.size());
  };
  compress_png_rows(image, [&](std::span<const uint8_t> data) { write_chunk("IDAT", data); });
  write_chunk("IEND", {});
  return file;
}

}  // namespace

const Codec qc_png_codec{decode, encode};
const VolumeFormat qc_png_volumes{read_stored};

}  // namespace qc
