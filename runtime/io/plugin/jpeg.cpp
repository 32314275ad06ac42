// jpeglib.h needs FILE and size_t first, and jerror.h needs jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "compiler/support/error.h"
#include "runtime/io/codec.h"
#include "runtime/io/plugin/exif.h"

namespace qc {
namespace {

constexpr int quality = 95;
constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int max_scans = 1000;  // Real files have about ten; each one costs a pass over the image.

// The default handler exits the process. The exception unwinds through the library, as longjmp would.
[[noreturn]] void on_error(j_common_ptr state) {
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  fail("the JPEG is damaged or of an unsupported kind: {}", message);
}

// libjpeg only warns of missing data, and paints it grey.
void on_message(j_common_ptr state, int /*level*/) {
  if (!state->is_decompressor) return;
  const auto* decoder = reinterpret_cast<j_decompress_ptr>(state);
  switch (state->err->msg_code) {
    case JTRC_SOS:
      if (decoder->input_scan_number > max_scans)
        fail("the JPEG has too many scans: the limit is {}", max_scans);
      return;
    case JWRN_JPEG_EOF:
      // A single Huffman scan may lack just its end marker; if data is missing too, the next warning says so.
      if (!decoder->progressive_mode && !decoder->arith_code && decoder->output_width != 0 &&
          decoder->comps_in_scan == decoder->num_components) {
        return;
      }
      [[fallthrough]];
    case JWRN_HIT_MARKER: fail("the JPEG is truncated or damaged: its data ends before the image does");
    case JWRN_ARITH_BAD_CODE:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC: on_error(state);
    default: return;
  }
}

template <class State>
struct Jpeg : State {
  Jpeg() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Jpeg(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }

  jpeg_error_mgr errors{};
};

int orientation(const jpeg_decompress_struct& decoder) {
  for (const jpeg_marker_struct* marker = decoder.marker_list; marker; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with(exif_signature)) return exif_orientation(block);
  }
  return 1;
}

ArrayPtr decode(std::string_view file) {
  Jpeg<jpeg_decompress_struct> decoder;
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_save_markers(&decoder, exif_marker, 0xFFFF);
  jpeg_read_header(&decoder, TRUE);
  ArrayPtr image = make_image(Type::U8, decoder.image_height, decoder.image_width, decoder.num_components);
  jpeg_start_decompress(&decoder);
  const size_t stride = image->bytes() / decoder.image_height;
  while (decoder.output_scanline < decoder.image_height) {
    JSAMPROW row = &writable_samples<uint8_t>(*image)[decoder.output_scanline * stride];
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  if (decoder.out_color_space == JCS_CMYK)
    image = cmyk_to_rgb(*image, /*inverted=*/true);  // As Adobe stores it.
  return orient(image, orientation(decoder));
}

// jpeg_mem_dest would leave its buffer without an owner after an error.
struct Destination : jpeg_destination_mgr {
  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr state) { grow(state); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr) {};
  }

  static boolean grow(j_compress_ptr state) {
    auto& self = *static_cast<Destination*>(state->dest);
    const size_t used = self.file.size();
    self.file.resize(2 * used + 4096);
    self.next_output_byte = reinterpret_cast<JOCTET*>(&self.file[used]);
    self.free_in_buffer = self.file.size() - used;
    return TRUE;
  }

  std::string file;
};

std::string encode(Array& image) {
  const Shape& shape = image.shape();
  if (std::max(shape[0], shape[1]) > JPEG_MAX_DIMENSION) {
    fail("the size {} is too large: the limit for a JPEG is {} pixels a side", shape.text(),
         JPEG_MAX_DIMENSION);
  }
  Destination destination;
  Jpeg<jpeg_compress_struct> encoder;
  jpeg_create_compress(&encoder);
  encoder.dest = &destination;
  encoder.image_height = shape[0];
  encoder.image_width = shape[1];
  encoder.input_components = static_cast<int>(shape[2]);
  encoder.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, quality, TRUE);
  encoder.comp_info[0].h_samp_factor = encoder.comp_info[0].v_samp_factor = 1;  // Colour at full resolution.
  jpeg_start_compress(&encoder, TRUE);
  for (int64_t y = 0; y < shape[0]; ++y) {
    auto* row = const_cast<JSAMPROW>(&samples<uint8_t>(image)[y * shape[1] * shape[2]]);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  destination.file.resize(destination.file.size() - destination.free_in_buffer);
  return std::move(destination.file);
}

}  // namespace

const Codec qc_jpeg_codec{decode, encode};

}  // namespace qc
