#pragma once

#include <optional>

#include "runtime/io/plugin/tiff_file.h"
#include "runtime/io/plugin/tiff_stack.h"

namespace qc {

// The stored samples of one directory, in the order [plane, slice, row, column, sample]. A pixel's samples
// lie either in planes or side by side, and only a page with an ImageDepth has several slices.
class TiffPage {
 public:
  TiffPage(const TiffFile& file, uint64_t offset);

  int64_t samples_in_plane() const { return samples / planes; }
  int64_t count() const { return depth * rows * columns * samples; }
  // This page alone, and what its tags say of the stack that it starts.
  TiffStack alone() const;
  std::optional<TiffStack> described_stack() const;

  // Takes `count` elements of `type` from offset `first` on. They lie in one slice of one plane.
  using Put = std::function<void(int64_t first, const void* elements, int64_t count)>;
  // An Error unless the file could hold all that the directory claims.
  void check_data();
  struct Part {
    int64_t slices = INT64_MAX;  // The first so many.
    uint64_t shift = 0;          // Of the samples' place in the file, for another page that is stored alike.
    int64_t share = 0;           // Every so many strips or tiles, for one of several threads.
    int64_t shares = 1;
  };
  void read(const Put& put, const Part& part);

  // What an uncompressed page takes in strips, and what one strip or tile takes.
  int64_t stored_bytes() const { return planes * depth * rows * block_stride_; }
  int64_t block_bytes() const { return block_depth_ * block_rows_ * block_stride_; }
  // If both are uncompressed and differ only in their place. It saves the time of asking libtiff.
  std::optional<uint64_t> shift_to(const TiffDirectory& other) const;

  // A run is a stack behind one directory: pages that follow this one's samples in the file. This gives how
  // many there is room for, itself included, or 0 if it is not stored as the start of a run is.
  int64_t room_for_run();
  bool omits_blocks() const;

  const TiffDirectory directory;
  Libtiff libtiff;
  int compression, photometric, bits, format;
  Type type;
  int64_t depth, rows, columns, samples, planes;

 private:
  // A strip or a tile. One that the file omits has the offset 0.
  struct Block {
    int64_t plane, slice, top, left;
    uint64_t offset, bytes;
  };
  class Buffer {
   public:
    uint8_t* with_room(size_t bytes);

   private:
    std::unique_ptr<uint8_t[]> data_;
    size_t size_ = 0;
  };

  void choose_decoding();
  void locate_blocks();
  void check_block(size_t index) const;
  int64_t decoded_bytes(const Block& block) const;
  uint8_t* decode(size_t index, uint64_t offset, size_t bytes, size_t decoded_bytes);
  void put_rows(const Put& put, int64_t first, const uint8_t* source, int64_t row_count, int64_t width);

  bool is_tiled_;
  int64_t block_depth_, block_rows_, block_columns_, block_stride_;
  std::vector<Block> blocks_;
  Buffer encoded_, decoded_, unpacked_;
};

}  // namespace qc
