// Picks a volume's format, and gives it what a module cannot have for itself: memory, Ctrl-C and the
// terminal.
#include <algorithm>
#include <cmath>
#include <thread>

#include "runtime/core/shared_library.h"
#include "runtime/core/status_line.h"
#include "runtime/io/codec.h"
#include "runtime/io/isolated_reader.h"
#include "runtime/io/samples.h"
#include "runtime/io/volume.h"

namespace qc {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;

constexpr size_t head_bytes = 1024;

Shape shape_of(const std::vector<Axis>& axes) {
  std::vector<int64_t> extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &Axis::extent);
  return Shape(extents);
}

class Builder : public VolumeSink {
 public:
  Builder(const fs::path& path, Type type, int threads)
      : type_(type), threads_(threads), progress_(path.filename()) {}

  void start(std::vector<Axis> axes, std::string_view unit, Type stored) override {
    axes = squeezed(std::move(axes));
    for (Axis& axis : axes) {
      if (axis.extent < 1) fail("it has no elements: the extent of {} is {}", axis.name, axis.extent);
      axis.spacing = std::isnormal(axis.spacing) ? std::abs(axis.spacing) : 1;
    }
    if (is_complex(stored) && is_integer(type_))
      throw Error({}, fmt::format("its elements are complex, not {}", type_name(type_)),
                  "leave out the type");
    stored_ = stored;
    const auto samples =
        std::make_shared<Array>(is_complex(stored) ? complex_type(type_) : type_, shape_of(axes));
    elements_ = samples->write();
    file_.volume = {samples, std::move(axes), std::string(unit)};
  }

  void put(int64_t first, const void* elements, int64_t count, Scale scale) override {
    const int64_t total = file_.volume.samples->count();
    if (first < 0 || count > total - first) fail("it has more elements than its header says");
    const int parts = is_complex(stored_) ? 2 : 1;
    if (scale == Scale{}) {
      store(first * parts, real_type(stored_), elements, count * parts);
    } else {
      store_scaled(first * parts, static_cast<const std::byte*>(elements), count * parts, scale);
    }
    progress_.show(done_ += count, total);
  }

  void warn(std::string message, std::string fix) override {
    file_.doubts.push_back({std::move(message), std::move(fix)});
  }

  int threads() const override { return threads_; }

  const ProgressLine& progress() const { return progress_; }
  bool has_started() const { return elements_ != nullptr; }

  VolumeFile finish() {
    if (lost_ != Type::Bool) file_.lost = lost_;
    return std::move(file_);
  }

 private:
  void store(int64_t first, Type type, const void* numbers, int64_t count) {
    convert_samples(type, numbers, type_, elements_ + first * byte_size(type_), count);
    if (is_integer(type_) && lost_ == Type::Bool && !samples_fit(type, numbers, type_, count)) lost_ = type;
  }

  void store_scaled(int64_t first, const std::byte* numbers, int64_t count, Scale scale) {
    const Type type = real_type(stored_);
    std::array<double, 1024> values{};
    for (int64_t at = 0; at < count; at += values.size()) {
      const int64_t size = std::min<int64_t>(values.size(), count - at);
      convert_samples(type, numbers + at * byte_size(type), Type::F64, values.data(), size);
      for (double& value : values) value = scale.slope * value + scale.intercept;
      store(first + at, Type::F64, values.data(), size);
    }
  }

  Type type_;
  int threads_;
  Type stored_ = Type::U8;
  ProgressLine progress_;
  VolumeFile file_;
  std::byte* elements_ = nullptr;
  std::atomic<int64_t> done_ = 0;
  std::atomic<Type> lost_ = Type::Bool;  // Bool until a value is lost.
};

template <class T>
T& from_module(const char* module, const char* symbol) {
  return *SharedLibrary::plugin(module).get<T>(symbol);
}

const VolumeFormat& tiff() { return from_module<const VolumeFormat>("images", "qc_tiff_volumes"); }
const VolumeFormat& png() { return from_module<const VolumeFormat>("images", "qc_png_volumes"); }
const VolumeFormat& nifti() { return from_module<const VolumeFormat>("nifti", "qc_nifti_volumes"); }
const VolumeFormat& mrc() { return from_module<const VolumeFormat>("volumes", "qc_mrc_volumes"); }

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  const std::string last = lower_case_extension(path);
  return std::ranges::count(extensions, last == ".gz" ? lower_case_extension(path.stem()) : last) > 0;
}

bool is_named_as_mrc(const fs::path& path) {
  return has_extension(path, {".mrc", ".mrcs", ".map", ".ccp4", ".rec", ".st", ".ali"});
}

bool is_gzipped(std::string_view head) { return head.starts_with(gzip_signature); }

std::string unzipped_head(const InputFile& file) {
  std::string head(head_bytes, 0);
  from_module<void(const InputFile&, std::string&)>("volumes", "qc_unzip_head")(file, head);
  return head;
}

// Those that may be gzipped.
const VolumeFormat* flat_format(std::string_view head, const fs::path& path) {
  const auto has = [&](size_t at, auto... texts) {
    return at < head.size() && (head.substr(at).starts_with(texts) || ...);
  };
  if (has(344, "n+1\0"sv, "ni1\0"sv) || has(4, "n+2\0"sv, "ni2\0"sv)) return &nifti();
  if (has(208, "MAP ", "MAP\0"sv)) return &mrc();
  if (has(0, "\x5C\1\0\0"sv, "\0\0\1\x5C"sv) && has_extension(path, {".hdr", ".nii"})) return &nifti();
  return nullptr;
}

// The .img file of a pair has no header of its own.
fs::path file_with_header(const fs::path& path) {
  if (!has_extension(path, {".img"})) return path;
  const fs::path plain = lower_case_extension(path) == ".gz" ? fs::path(path).replace_extension() : path;
  for (const char* extension : {".hdr", ".HDR", ".hdr.gz"}) {
    std::error_code ignored;
    fs::path header = fs::path(plain).replace_extension(extension);
    if (fs::exists(header, ignored) && fs::exists(path, ignored)) return header;
  }
  return path;
}

void read_dicom(const std::vector<fs::path>& files, bool is_folder, Builder& builder) {
  const auto& read = from_module<void(const std::vector<fs::path>&, bool, VolumeSink&, const TurnTo&)>(
      "dicom", "qc_read_dicom");
  int64_t opened = 0;
  read_isolated([&](VolumeSink& sink, const TurnTo& turn_to) { read(files, is_folder, sink, turn_to); },
                builder,
                [&] {
                  if (!builder.has_started()) builder.progress().show(opened++, std::ssize(files));
                });
}

void read_folder(const fs::path& folder, Builder& builder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) files.push_back(entry->path());
  }
  if (error) throw Error(error.message());
  std::ranges::sort(files);
  read_dicom(files, true, builder);
}

void read_picture(const fs::path& path, VolumeSink& sink) {
  const ArrayPtr image = read_image(path, false).pages.front();
  const Shape& shape = image->shape();
  sink.start({{'Y', shape[0]}, {'X', shape[1]}, {'S', shape[2]}}, "", image->type());
  sink.put(0, image->read(), image->count());
}

// Leaves a picture unread, for read_picture, whose errors name the file themselves.
void read_by_content(const fs::path& path, Builder& builder) {
  const InputFile file(path);
  const std::string head = file.head(head_bytes);
  const auto starts = [&](auto... signatures) { return (head.starts_with(signatures) || ...); };
  // The order matters: a DICOM file may start as a TIFF does, and an MRC file with anything.
  if (has_dicom_signature(head)) return read_dicom({file.path_to_open()}, false, builder);
  if (is_tiff(head)) return tiff().read(file, builder);
  if (starts("\x89PNG")) return png().read(file, builder);
  if (const VolumeFormat* format = flat_format(is_gzipped(head) ? unzipped_head(file) : head, path))
    return format->read(file, builder);
  refuse_placeholder(head);
  if (is_named_as_mrc(path)) return mrc().read(file, builder);
  if (starts("\xFF\xD8\xFF", "BM", "P1", "P2", "P3", "P4", "P5", "P6")) return;
  if (starts_as_bare_dicom(head)) return read_dicom({file.path_to_open()}, false, builder);
  if (has_extension(path, {".nii"})) return nifti().read(file, builder);  // Which says what is wrong.
  if (is_gzipped(head)) throw Error({}, "it is gzipped, and not a NIfTI or MRC file", "unpack it first");
  if (starts("\x89HDF", "\x93NUMPY", "MATLAB", "PK\3\4"))
    throw Error({}, "it is an HDF5, NumPy, MATLAB or zip file", "`load` reads the arrays in such files");
  fail("it is not a TIFF, PNG, NIfTI, MRC, DICOM, JPEG, BMP or PNM file");
}

const VolumeFormat& format_by_extension(const fs::path& path) {
  const std::string extension = lower_case_extension(path);
  if (extension == ".tif" || extension == ".tiff") return tiff();
  if (has_extension(path, {".nii"})) return nifti();
  if (is_named_as_mrc(path)) return mrc();
  fail("the extension must be .tif, .ome.tif, .nii, .nii.gz or .mrc");
}

}  // namespace

VolumeFile read_volume(const fs::path& path, Type type, int threads) {
  const fs::path source = file_with_header(path);
  Builder builder(path, type, threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()));
  about_file("read", source, [&] {
    std::error_code ignored;
    (fs::is_directory(source, ignored) ? read_folder : read_by_content)(source, builder);
  });
  if (!builder.has_started()) read_picture(source, builder);
  return builder.finish();
}

void write_volume(const fs::path& path, Volume volume) {
  const VolumeFormat* format = about_file("write", path, [&] {
    if (volume.samples->count() == 0) fail("the size {} has no elements", volume.samples->shape().text());
    return &format_by_extension(path);
  });
  volume.axes = squeezed(std::move(volume.axes));
  const Type type = volume.samples->type() == Type::Bool ? Type::U8 : volume.samples->type();
  volume.samples = view_of(volume.samples, type, shape_of(volume.axes));
  const ProgressLine line(path.filename());
  write_file_with(path, [&](const OutputFile& file) {
    format->write(volume, file, [&](int64_t done, int64_t total) { line.show(done, total); });
  });
}

}  // namespace qc
