// `volread` of a TIFF: which pages form the volume, and in what order.
#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/io/plugin/ome.h"
#include "runtime/io/plugin/tiff_page.h"
#include "runtime/io/plugin/tiff_writer.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

constexpr int64_t bytes_for_threads = 48 << 20;
constexpr const char* read_as_pages = R"(`imread(path, "pages")` gives each page that the file has)";

struct Place {
  const std::string* file;  // Another of an OME set, or null.
  uint64_t directory;
};

class Reader {
 public:
  Reader(const TiffFile& file, const std::vector<uint64_t>& pages, VolumeSink& sink)
      : file_(file), pages_(pages), first_(file, pages.front()), sink_(sink) {}

  void read() {
    first_.check_data();
    if (!read_ome()) read_described(first_.described_stack());
  }

 private:
  bool read_ome();
  std::string description_in(const std::string& name) const;
  std::vector<Place> locate(const OmeImage& image, const std::vector<uint64_t>& own_directories) const;
  void read_described(const std::optional<TiffStack>& stack);
  void read_run(const TiffStack& stack, int64_t room);
  void read_pages(const TiffStack& stack, const std::vector<Place>& places);
  void read_page(const TiffFile& file, uint64_t offset, int64_t index, const TiffPage::Part& part);
  int64_t threads_for(int64_t pages) const;
  void put(TiffPage& page, int64_t index, const TiffPage::Part& part);
  void warn_of_pages_left(size_t used, std::string_view cause);

  // Runs `action` on another file of an OME set.
  template <class Action>
  auto in_file(const std::string& name, Action action) const {
    const fs::path path = file_.input.path().parent_path() / name;
    return about_file("read its OME set's file", path, [&] {
      if (std::error_code unknown; fs::is_other(path, unknown)) fail("it is not a regular file");
      return action(InputFile(path));
    });
  }

  const TiffFile& file_;
  const std::vector<uint64_t>& pages_;
  TiffPage first_;
  const TiffDirectory::Form form_ = first_.directory.form();
  VolumeSink& sink_;
};

std::vector<uint64_t> directories_of(const TiffFile& file) {
  std::vector<uint64_t> offsets;
  walk_directories(file, [&](const TiffDirectory& directory) {
    offsets.push_back(directory.offset);
    return true;
  });
  return offsets;
}

std::string ome_description_of(const TiffFile& file) {
  for (std::string& text : TiffDirectory(file, file.first_directory).descriptions()) {
    if (is_ome_description(text)) return std::move(text);
  }
  return {};
}

// Runs each task once. A thread that cannot be started leaves its work to the others.
void share_tasks(int64_t tasks, int64_t threads, const std::function<void(int64_t)>& run) {
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    try {
      for (int64_t task = next++; task < tasks; task = next++) run(task);
    } catch (...) {
      next = tasks;
      throw;
    }
  };
  std::vector<std::future<void>> others(threads - 1);
  for (std::future<void>& other : others) other = std::async(work);
  work();
  for (std::future<void>& other : others) other.get();
}

void Reader::put(TiffPage& page, int64_t index, const TiffPage::Part& part) {
  const int64_t start = index * page.count();
  page.read(
      [&](int64_t first, const void* elements, int64_t count) { sink_.put(start + first, elements, count); },
      part);
}

void Reader::warn_of_pages_left(size_t used, std::string_view cause) {
  if (used < pages_.size())
    sink_.warn(fmt::format("has {}, so only {} of its {} pages are read", cause, used, pages_.size()),
               read_as_pages);
}

// Only decompressing is worth threads, and each holds a strip or a tile.
int64_t Reader::threads_for(int64_t pages) const {
  if (first_.compression == COMPRESSION_NONE) return 1;
  return std::max<int64_t>(
      1, std::min<int64_t>({sink_.threads(), pages * first_.count() / threshold::tiff_samples_for_a_thread(),
                            bytes_for_threads / first_.block_bytes()}));
}

void Reader::read_page(const TiffFile& file, uint64_t offset, int64_t index, const TiffPage::Part& part) {
  const TiffDirectory directory(file, offset);
  const auto require_alike = [&](bool is_alike) {
    if (!is_alike) fail("page {} of the stack differs from the others in size or type", index);
  };
  require_alike(directory.form() == form_);
  if (const std::optional<uint64_t> shift = first_.shift_to(directory))
    return put(first_, index, {.shift = *shift});
  TiffPage page(file, offset);
  require_alike(page.type == first_.type && page.count() == first_.count());
  put(page, index, part);
}

void Reader::read_pages(const TiffStack& stack, const std::vector<Place>& places) {
  sink_.start(stack.axes, stack.unit, first_.type);
  const int64_t threads = threads_for(stack.pages);
  const int64_t shares = divide_up(threads, stack.pages);
  share_tasks(stack.pages * shares, threads, [&](int64_t task) {
    const Place& place = places[task / shares];
    const auto read_from = [&](const TiffFile& file) {
      read_page(file, place.directory, task / shares, {.share = task % shares, .shares = shares});
    };
    if (!place.file) return read_from(file_);
    in_file(*place.file, [&](const InputFile& input) { read_from(TiffFile(input)); });
  });
}

void Reader::read_run(const TiffStack& stack, int64_t room) {
  if (room < stack.pages) {
    throw Error({},
                fmt::format("the file is truncated: its description claims {} pages, but it holds {}",
                            stack.pages, room),
                "`imread` gives the first");
  }
  warn_of_pages_left(1, "several stacks");
  sink_.start(stack.axes, stack.unit, first_.type);
  for (int64_t index = 0; index < stack.pages; ++index)
    put(first_, index, {.shift = static_cast<uint64_t>(index * first_.stored_bytes())});
}

void Reader::read_described(const std::optional<TiffStack>& stack) {
  if (stack && stack->pages > 1 && (pages_.size() == 1 || stack->is_run)) {
    if (const int64_t room = first_.room_for_run()) return read_run(*stack, room);
  }
  std::vector<Place> alike;
  for (const uint64_t offset : pages_) {
    if (TiffDirectory(file_, offset).form() == form_) alike.push_back({nullptr, offset});
  }
  warn_of_pages_left(alike.size(), "pages that differ from the first in size or type");
  if (stack && stack->pages == std::ssize(alike)) return read_pages(*stack, alike);
  if (stack && stack->pages > std::ssize(alike) && pages_.size() > 1) {
    throw Error({}, fmt::format("its description claims {} pages, but it has {}", stack->pages, alike.size()),
                read_as_pages);
  }
  // A program that appends to a stack, or takes a page out of it, may leave the description as it was.
  const bool describes_page = stack && stack->pages == 1;
  if (stack && !describes_page) {
    sink_.warn(fmt::format("has {} pages where its description claims {}, so that is ignored", alike.size(),
                           stack->pages),
               "set the axes and the spacing yourself");
  }
  read_pages((describes_page ? *stack : first_.alone()).stacked({{'?', std::ssize(alike)}}), alike);
}

// A set keeps its description in a companion file of XML, or in one of its TIFFs.
std::string Reader::description_in(const std::string& name) const {
  return in_file(name, [](const InputFile& input) {
    return is_ome_description(input.head(4096)) ? input.read(0, input.size())
                                                : ome_description_of(TiffFile(input));
  });
}

std::vector<Place> Reader::locate(const OmeImage& image, const std::vector<uint64_t>& own_directories) const {
  std::map<std::string, std::vector<uint64_t>> files{{"", own_directories}};
  int64_t available = std::ssize(own_directories);
  std::vector<Place> places;
  for (const OmePages& pages : image.pages) {
    const auto [file, is_new] = files.try_emplace(pages.file);
    std::vector<uint64_t>& directories = file->second;
    if (is_new) {
      directories =
          in_file(pages.file, [](const InputFile& input) { return directories_of(TiffFile(input)); });
      available += std::ssize(directories);
    }
    if (pages.directory + pages.count > std::ssize(directories) || pages.first + pages.count > available) {
      throw Error({},
                  fmt::format("its OME description claims {} pages, more than {} has", image.stack.pages,
                              pages.file.empty() ? "the file" : '"' + pages.file + '"'),
                  read_as_pages);
    }
    for (int64_t k = 0; k < pages.count; ++k)
      places.push_back({pages.file.empty() ? nullptr : &pages.file, directories[pages.directory + k]});
  }
  return places;
}

bool Reader::read_ome() {
  const std::string xml = ome_description_of(file_);
  if (xml.empty()) return false;
  const std::vector<uint64_t> directories = directories_of(file_);
  const OmeStart start{file_.input.path().filename(),
                       std::ranges::find(directories, pages_.front()) - directories.begin(), first_.alone()};
  const std::optional<OmeImage> image =
      ome_image(xml, start, [&](const std::string& name) { return description_in(name); });
  if (!image) {
    sink_.warn("has an OME description that is malformed or does not suit its pages, so that is ignored",
               "set the axes and the spacing yourself");
    return false;
  }
  const std::vector<Place> places = locate(*image, directories);
  warn_of_pages_left(std::ranges::count(places, nullptr, &Place::file), "more than one OME image");
  read_pages(image->stack, places);
  return true;
}

void read(const InputFile& input, VolumeSink& sink) {
  const TiffFile file(input);
  std::vector<uint64_t> pages;
  walk_pages(file, [&](const TiffDirectory& directory) {
    pages.push_back(directory.offset);
    return true;
  });
  Reader(file, pages, sink).read();
}

}  // namespace

const VolumeFormat qc_tiff_volumes{read, write_tiff_volume};

}  // namespace qc
