#include "runtime/graphics/plugin/sixel.h"

#include <sixel.h>

#include "compiler/support/error.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

void check(SIXELSTATUS status) {
  if (SIXEL_FAILED(status)) fail("cannot draw the picture: {}", sixel_helper_format_error(status));
}

int append(char* bytes, int count, void* text) {
  static_cast<std::string*>(text)->append(bytes, count);
  return count;
}

}  // namespace

void qc_sixel(Array& rgb, std::string& text) {
  const int rows = static_cast<int>(rgb.shape()[0]);
  const int columns = static_cast<int>(rgb.shape()[1]);
  uint8_t* pixels = writable_samples<uint8_t>(rgb).data();

  sixel_dither_t* dither = nullptr;
  check(sixel_dither_new(&dither, SIXEL_PALETTE_MAX, nullptr));
  const std::unique_ptr<sixel_dither_t, decltype(&sixel_dither_unref)> dither_owner(dither,
                                                                                    sixel_dither_unref);
  check(sixel_dither_initialize(dither, pixels, columns, rows, SIXEL_PIXELFORMAT_RGB888, SIXEL_LARGE_AUTO,
                                SIXEL_REP_AUTO, SIXEL_QUALITY_FULL));

  sixel_output_t* output = nullptr;
  check(sixel_output_new(&output, append, &text, nullptr));
  const std::unique_ptr<sixel_output_t, decltype(&sixel_output_unref)> output_owner(output,
                                                                                    sixel_output_unref);
  check(sixel_encode(pixels, columns, rows, 3, dither, output));
}

}  // namespace qc
