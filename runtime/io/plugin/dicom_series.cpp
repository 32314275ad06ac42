// Stacks the frames of one DICOM file as they are stored, or those of a folder by their place in the patient.
#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/io/isolated_reader.h"
#include "runtime/io/plugin/dicom_file.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

// Scanners round positions and directions to a few digits.
constexpr double same_position_mm = 1e-4;
constexpr double same_direction = 1e-3;
constexpr double same_share = 0.02;  // Of a gap.

struct Slice {
  const DicomFile* file;
  int64_t number;     // In its file.
  double height = 0;  // Along the normal.

  const DicomFrame& frame() const { return file->frames[number]; }
  std::string name() const {
    const std::string frame = file->frames.size() > 1 ? fmt::format("frame {} of ", number) : "";
    return fmt::format("{}\"{}\"", frame, file->path.filename().string());
  }
};

double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double distance(const Vector3& a, const Vector3& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

std::vector<DicomFile> read_headers(const std::vector<fs::path>& paths, const TurnTo& turn_to) {
  std::vector<DicomFile> files;
  for (const fs::path& path : paths) {
    turn_to(path.filename());
    std::error_code error;
    const bool is_named_so = lower_case_extension(path) == ".dcm" || lower_case_extension(path) == ".ima";
    if (!fs::is_regular_file(path, error) && !(error && is_named_so)) continue;
    const std::string head = InputFile(path).head(132);
    if (has_dicom_signature(head) || starts_as_bare_dicom(head)) {
      files.push_back(read_dicom_header(path));
    } else if (is_named_so) {
      fail("the content is not DICOM");
    }
  }
  turn_to("");
  // Reports and plans are no slices, but a slice that was cut short looks like one of those.
  const auto image = std::ranges::find_if(files, [](const DicomFile& file) { return !file.frames.empty(); });
  if (image == files.end()) {
    throw Error(
        {}, "the folder has no DICOM images",
        "name the folder that holds the slices themselves; for other formats, read each file of `dir`");
  }
  for (const DicomFile& file : files) {
    if (file.frames.empty() && (file.sop_class == image->sop_class || file.sop_class.empty()))
      fail("\"{}\" is truncated: it has no pixel data", file.path.filename().string());
  }
  std::erase_if(files, [](const DicomFile& file) { return file.frames.empty(); });
  return files;
}

void check_is_one_series(const std::vector<DicomFile>& files) {
  std::map<std::string, const DicomFile*> series;
  for (const DicomFile& file : files) series.try_emplace(file.series, &file);
  if (series.size() > 1) {
    const DicomFile& a = *series.begin()->second;
    const DicomFile& b = *series.rbegin()->second;
    throw Error(
        {},
        fmt::format(R"(the folder has {} series, such as {} in "{}" and {} in "{}")", series.size(),
                    a.series_title, a.path.filename().string(), b.series_title, b.path.filename().string()),
        "give each series a folder of its own");
  }
}

bool are_parallel(const DicomFrame& a, const DicomFrame& b) {
  if (!a.directions || !b.directions) return !a.directions && !b.directions;
  return distance((*a.directions)[0], (*b.directions)[0]) < same_direction &&
         distance((*a.directions)[1], (*b.directions)[1]) < same_direction;
}

void check_slices_match(const std::vector<Slice>& slices) {
  const Slice& first = slices[0];
  const auto differ = [](double a, double b) { return std::abs(a - b) > same_direction * std::abs(a); };
  for (const Slice& slice : slices) {
    const DicomFrame& a = first.frame();
    const DicomFrame& b = slice.frame();
    const char* what = slice.file->plane != first.file->plane ? "size or element type"
                       : !are_parallel(a, b)                  ? "orientation"
                       : differ(a.row_spacing, b.row_spacing) || differ(a.column_spacing, b.column_spacing)
                           ? "pixel spacing"
                       : a.position.has_value() != b.position.has_value() ? "that only one has a position"
                                                                          : nullptr;
    if (what) {
      throw Error({}, fmt::format("{} and {} differ in {}", first.name(), slice.name(), what),
                  "move images that are no slices of the volume, such as a localizer, out of the folder");
    }
  }
}

// False if the frames do not all have a place in one stack.
bool set_heights(std::vector<Slice>& slices) {
  const DicomFrame& first = slices[0].frame();
  if (!first.directions) return false;
  const auto& [u, v] = *first.directions;
  const Vector3 normal{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
  const double length = distance(normal, {});
  for (Slice& slice : slices) {
    const std::optional<Vector3>& position = slice.frame().position;
    if (!position || !std::isnormal(length) || !are_parallel(first, slice.frame())) return false;
    slice.height = dot(*position, normal) / length;
  }
  return true;
}

void sort_by_height(std::vector<Slice>& slices) {
  std::ranges::stable_sort(slices, {}, &Slice::height);
  const auto twin = std::ranges::adjacent_find(
      slices, [](const Slice& a, const Slice& b) { return b.height - a.height < same_position_mm; });
  if (twin != slices.end()) {
    throw Error({}, fmt::format("{} and {} lie at the same position", twin[0].name(), twin[1].name()),
                "remove copies, and give each time point or echo a folder of its own");
  }
}

void sort_by_number(std::vector<Slice>& slices, VolumeSink& sink) {
  std::ranges::stable_sort(slices, {}, [](const Slice& slice) { return slice.file->instance_number; });
  const auto twin = std::ranges::adjacent_find(slices, [](const Slice& a, const Slice& b) {
    return a.file != b.file && a.file->instance_number == b.file->instance_number;
  });
  if (twin != slices.end()) {
    throw Error({},
                fmt::format("neither a position nor an instance number puts {} and {} in order",
                            twin[0].name(), twin[1].name()),
                "read each file of `dir` by itself");
  }
  sink.warn("has slices without positions, so they are in the order of their instance numbers", "");
}

// The distance of slices that have heights.
double measure_gaps(const std::vector<Slice>& slices, VolumeSink& sink) {
  std::vector<double> gaps(slices.size() - 1);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = slices[i + 1].height - slices[i].height;
  std::ranges::sort(gaps);
  if (gaps.front() < same_position_mm && gaps.back() > -same_position_mm) {
    sink.warn("has frames that do not follow each other in space, so the spacing of Z is unknown",
              "they are in the order of the file, and may be several time points or echoes");
    return 1;
  }
  const double usual = gaps[(gaps.size() - 1) / 2];
  for (size_t i = 0; i < gaps.size(); ++i) {
    const double gap = slices[i + 1].height - slices[i].height;
    if (std::abs(gap - usual) <= same_share * std::abs(usual)) continue;
    sink.warn(fmt::format("has uneven gaps: slices {} and {} are {:.4g} mm apart, but the spacing of Z is "
                          "given as {:.4g} mm",
                          i, i + 1, std::abs(gap), std::abs(usual)),
              "see whether a slice is missing");
    return usual;
  }
  const double depth = std::abs(slices.back().height - slices[0].height);
  const double path = distance(slices.back().frame().position.value_or(Vector3{}),
                               slices[0].frame().position.value_or(Vector3{}));
  if (const double tilt = std::acos(std::min(depth / path, 1.0)); tilt > same_share) {
    sink.warn(fmt::format("has slices that shift sideways, as by a gantry tilt of {:.1f} degrees",
                          tilt * 180 / M_PI),
              "the volume is sheared; resample it before measuring shapes");
  }
  return depth / static_cast<double>(gaps.size());
}

std::vector<Axis> axes_of(const Slice& first, Axis stack) {
  const DicomPlane& plane = first.file->plane;
  std::vector<Axis> axes{stack,
                         {'Y', plane.rows, first.frame().row_spacing},
                         {'X', plane.columns, first.frame().column_spacing}};
  axes.insert(plane.is_planar ? axes.begin() + 1 : axes.end(), {'S', plane.colours});
  return axes;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void qc_read_dicom(const std::vector<fs::path>& paths,
                                                             bool is_folder, VolumeSink& sink,
                                                             const TurnTo& turn_to) {
  const std::vector<DicomFile> files =
      is_folder ? read_headers(paths, turn_to) : std::vector{read_dicom_header(paths[0])};
  if (files[0].frames.empty()) fail("it is a DICOM file without an image");
  check_is_one_series(files);
  std::vector<Slice> slices;
  for (const DicomFile& file : files) {
    for (int64_t i = 0; i < std::ssize(file.frames); ++i) slices.push_back({&file, i});
  }
  if (is_folder) check_slices_match(slices);
  const bool has_heights = slices.size() > 1 && set_heights(slices);
  if (has_heights && is_folder) sort_by_height(slices);
  if (!has_heights && files.size() > 1) sort_by_number(slices, sink);

  Axis stack{'Z', std::ssize(slices),
             has_heights ? measure_gaps(slices, sink) : slices[0].frame().slice_spacing};
  if (!has_heights && files.size() == 1 && files[0].frame_seconds > 0)
    stack = {'T', stack.extent, files[0].frame_seconds};
  const DicomPlane& plane = files[0].plane;
  sink.start(axes_of(slices[0], stack), slices[0].frame().column_spacing > 0 ? "mm" : "", plane.type);

  std::map<std::pair<const DicomFile*, int64_t>, int64_t> places;
  for (int64_t place = 0; const Slice& slice : slices) places[{slice.file, slice.number}] = place++;
  for (const DicomFile& file : files) {
    if (is_folder) turn_to(file.path.filename());
    read_dicom_frames(file, [&](int64_t number, const void* elements) {
      sink.put(places[{&file, number}] * plane.count(), elements, plane.count(), file.frames[number].scale);
    });
  }
}

}  // namespace qc
