#include "runtime/io/plugin/flat_volume.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr std::string_view note_start = "qc axes ";
constexpr int64_t batch_elements = 1 << 16;  // So that a batch stays in the cache.
constexpr size_t packed_bytes = 1 << 18;

class GzipWriter {
 public:
  explicit GzipWriter(const OutputFile& file) : file_(file) {
    isal_deflate_init(stream_.get());
    stream_->gzip_flag = IGZIP_GZIP;
    stream_->level = 2;
    stream_->level_buf = work_.data();
    stream_->level_buf_size = work_.size();
  }

  void write(std::string_view bytes, bool is_last) {
    stream_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    stream_->avail_in = bytes.size();
    stream_->end_of_stream = is_last;
    do {
      stream_->next_out = reinterpret_cast<uint8_t*>(packed_.data());
      stream_->avail_out = packed_.size();
      if (isal_deflate(stream_.get()) != COMP_OK) fail("the data cannot be compressed");
      file_.write({packed_.data(), packed_.size() - stream_->avail_out});
    } while (is_last ? stream_->internal_state.state != ZSTATE_END : stream_->avail_in > 0);
  }

 private:
  const OutputFile& file_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<uint8_t> work_ = std::vector<uint8_t>(ISAL_DEF_LVL2_DEFAULT);
  std::vector<char> packed_ = std::vector<char>(packed_bytes);
};

// In elements, how far apart the planes of `stored` lie in an array whose axes are in the order of `names`.
class PlaneOrder {
 public:
  PlaneOrder(const std::vector<Axis>& stored, std::string_view names);

  int64_t planes() const { return planes_.count(); }
  int64_t plane_size() const { return plane_size_; }
  int64_t offset(int64_t plane) const;

 private:
  Shape planes_;
  std::array<int64_t, max_rank> strides_{};
  int64_t plane_size_ = 1;
};

PlaneOrder::PlaneOrder(const std::vector<Axis>& stored, std::string_view names) {
  int64_t stride = 1;
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    const auto d = std::ranges::find(stored, *name, &Axis::name) - stored.begin();
    if (axis_names.find(*name) < axis_names.find('Y')) {
      planes_.extents[d] = stored[d].extent;
      strides_[d] = stride;
    } else {
      plane_size_ *= stored[d].extent;
    }
    stride *= stored[d].extent;
  }
  // In the same order all is one plane, which spares small planes a call each.
  if (std::ranges::equal(stored, names, {}, &Axis::name)) planes_ = {}, plane_size_ = stride;
}

int64_t PlaneOrder::offset(int64_t plane) const {
  int64_t offset = 0;
  for (int d = max_rank - 1; d >= 0; plane /= planes_[d--]) offset += plane % planes_[d] * strides_[d];
  return offset;
}

}  // namespace

std::string noted_axes(std::string_view text, std::string_view plane) {
  if (!text.starts_with(note_start)) return "";
  text.remove_prefix(note_start.size());
  const std::string_view names = text.substr(0, text.find_first_not_of(axis_names));
  const auto occurs = [&](char name) { return names.find(name) != names.npos; };
  const size_t leading = std::ranges::count_if(std::string_view("TZC"), occurs);
  return names.substr(leading) == plane ? std::string(names) : "";
}

std::string axes_note(const Volume& volume) { return std::string(note_start) + volume.names(); }

void read_planes(const FlatLayout& layout, VolumeSink& sink,
                 const std::function<void(char*, int64_t)>& next) {
  std::vector<Axis> wanted;
  for (const char name : layout.names) wanted.push_back(*std::ranges::find(layout.axes, name, &Axis::name));
  sink.start(wanted, layout.unit, layout.type);
  const PlaneOrder order(layout.axes, layout.names);
  std::vector<char> batch(std::min(batch_elements, order.plane_size()) * byte_size(layout.type));
  for (int64_t plane = 0; plane < order.planes(); ++plane) {
    for (int64_t at = 0; at < order.plane_size(); at += batch_elements) {
      const int64_t count = std::min(batch_elements, order.plane_size() - at);
      next(batch.data(), count);
      sink.put(order.offset(plane) + at, batch.data(), count, layout.scale);
    }
  }
}

void write_planes(const Volume& volume, std::string_view leading, Type type, std::string_view header,
                  const OutputFile& file, const Progress& progress) {
  std::vector<Axis> stored;
  for (const char name : std::string(leading) + "YXS") {
    if (volume.names().find(name) != std::string::npos) stored.push_back(volume.axis(name));
  }
  const PlaneOrder order(stored, volume.names());
  const auto gzip = lower_case_extension(file.path) == ".gz" ? std::make_unique<GzipWriter>(file) : nullptr;
  const auto write = [&](std::string_view bytes) { gzip ? gzip->write(bytes, false) : file.write(bytes); };
  write(header);
  const Type held = volume.samples->type();
  std::vector<char> converted(held == type ? 0 : batch_elements * byte_size(type));
  for (int64_t plane = 0; plane < order.planes(); ++plane) {
    for (int64_t at = 0; at < order.plane_size(); at += batch_elements) {
      progress(plane * order.plane_size() + at, volume.samples->count());
      const size_t count = std::min(batch_elements, order.plane_size() - at);
      const char* batch = raw_bytes(*volume.samples).data() + (order.offset(plane) + at) * byte_size(held);
      if (held != type)
        convert_samples(real_type(held), batch, real_type(type), converted.data(),
                        count * (is_complex(held) ? 2 : 1));
      write({held == type ? batch : converted.data(), count * byte_size(type)});
    }
  }
  if (gzip) gzip->write("", true);
}

void check_plane_is_last(const Volume& volume, std::string_view format, bool has_colours) {
  const std::string names = volume.names();
  const Axis colours = volume.axis('S');
  if (colours.extent > 1 && !has_colours) {
    throw Error({},
                fmt::format("{} cannot hold {} colour samples of type {}", format, colours.extent,
                            type_name(volume.samples->type(), Type::F64)),
                "write a .tif file, or move them to the front with `shuffledims` and name that axis C");
  }
  const std::string_view plane = colours.extent > 1 ? "YXS" : "YX";
  if (!names.ends_with(plane)) {
    throw Error({}, fmt::format("the axes are {}, but in {} they end in {}", names, format, plane),
                "reorder the dimensions with `shuffledims`");
  }
}

// For telling the format.
extern "C" [[gnu::visibility("default")]] void qc_unzip_head(const InputFile& file, std::string& head) {
  head.resize(ByteSource(file).read_some(head.data(), head.size()));
}

}  // namespace qc
