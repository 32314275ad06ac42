#include "runtime/io/plugin/ome.h"

#include <algorithm>
#include <pugixml.hpp>
#include <set>

namespace qc {
namespace {

using pugi::xml_node;

constexpr int64_t up_to_the_next = -1;

// Whatever prefix their namespace has.
std::vector<xml_node> children(xml_node parent, std::string_view name) {
  std::vector<xml_node> found;
  for (const xml_node node : parent) {
    const std::string_view full = node.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(node);
  }
  return found;
}

xml_node child(xml_node parent, std::string_view name) {
  const std::vector<xml_node> all = children(parent, name);
  return all.empty() ? xml_node() : all.front();
}

xml_node parse(pugi::xml_document& document, std::string_view xml) {
  return document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata)
             ? child(document, "OME")
             : xml_node();
}

int64_t whole(xml_node node, const std::string& name, int64_t fallback) {
  const int64_t value = node.attribute(name.c_str()).as_llong(fallback);
  if (value != fallback && (value < 0 || value > INT32_MAX))
    fail("its OME description is damaged: {} is {}", name, value);
  return value;
}

TiffStack::Length length(xml_node pixels, char axis) {
  const std::string name = fmt::format("PhysicalSize{}", axis);
  const double value = pixels.attribute(name.c_str()).as_double();
  if (value == 0) return {};
  return {value, pixels.attribute((name + "Unit").c_str()).as_string("um")};
}

// Tells the file that is being read from the others of its set, even if it was renamed.
class Files {
 public:
  Files(xml_node root, std::string_view own_id, std::string_view own_name) : id_(own_id), name_(own_name) {
    std::set<std::string_view> names;
    for (const xml_node image : children(root, "Image")) {
      for (const xml_node data : children(child(image, "Pixels"), "TiffData"))
        names.insert(child(data, "UUID").attribute("FileName").value());
    }
    is_alone_ = names.size() == 1;
  }

  std::string of(xml_node data) const {
    const xml_node file = child(data, "UUID");
    const std::string_view name = file.attribute("FileName").value();
    if (!file || is_alone_ || name == name_ || (!id_.empty() && file.child_value() == id_)) return {};
    if (name.empty()) fail("it is one of an OME set, whose description does not name the other files");
    return std::string(name);
  }

 private:
  std::string id_, name_;
  bool is_alone_;
};

// The axes that count pages, slowest first. SizeC counts the samples of a page too.
std::optional<std::vector<Axis>> outer_axes(xml_node pixels, const Volume& page) {
  const std::string_view order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")) ||
      whole(pixels, "SizeY", 0) != page.axis('Y').extent ||
      whole(pixels, "SizeX", 0) != page.axis('X').extent) {
    return std::nullopt;
  }
  std::vector<Axis> axes;
  for (const char name : {order[4], order[3], order[2]}) {
    Axis axis{name, whole(pixels, fmt::format("Size{}", name), 1)};
    if (axis.extent % page.axis(name == 'C' ? 'S' : name).extent == 0)
      axis.extent /= page.axis(name == 'C' ? 'S' : name).extent;
    if (name == 'T') {
      axis.spacing = pixels.attribute("TimeIncrement").as_double() *
                     seconds_in(pixels.attribute("TimeIncrementUnit").value());
    }
    axes.push_back(axis);
  }
  return axes;
}

// In order. Those that start outside the image are passed over, as programs leave them behind when they crop.
std::vector<OmePages> listed_pages(xml_node pixels, const std::vector<Axis>& outer, int64_t total,
                                   const Files& files) {
  const std::vector<xml_node> entries = children(pixels, "TiffData");
  if (entries.empty()) return {{.count = total, .file = {}}};
  std::vector<OmePages> list;
  for (const xml_node data : entries) {
    OmePages pages{.directory = whole(data, "IFD", 0), .file = files.of(data)};
    pages.count =
        whole(data, "PlaneCount", whole(data, "NumPlanes", data.attribute("IFD") ? 1 : up_to_the_next));
    bool is_inside = pages.count != 0;
    for (const Axis& axis : outer) {
      const int64_t index = whole(data, fmt::format("First{}", axis.name), 0);
      is_inside = is_inside && index < axis.extent;
      if (is_inside) pages.first = pages.first * axis.extent + index;
    }
    if (is_inside) list.push_back(pages);
  }
  std::ranges::stable_sort(list, {}, &OmePages::first);
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i].count == up_to_the_next)
      list[i].count = (i + 1 < list.size() ? list[i + 1].first : total) - list[i].first;
    list[i].count = std::min(list[i].count, total - list[i].first);
  }
  return list;
}

void require_each_page_once(const OmeImage& image) {
  int64_t next = 0;
  for (const OmePages& pages : image.pages) {
    if (pages.first < next) fail("its OME description is damaged: it lists page {} twice", pages.first);
    if (pages.first > next) break;
    next += pages.count;
  }
  if (next < image.stack.pages) {
    throw Error(
        {}, fmt::format("its OME description claims {} pages, but lacks page {}", image.stack.pages, next),
        R"(`imread(path, "pages")` gives the pages that the file has)");
  }
}

std::string_view pixel_type(Type type) {
  switch (type) {
    case Type::I64:
    case Type::U64: return {};
    case Type::Bool:
    case Type::U8: return "uint8";
    case Type::I8: return "int8";
    case Type::I16: return "int16";
    case Type::U16: return "uint16";
    case Type::I32: return "int32";
    case Type::U32: return "uint32";
    case Type::F32: return "float";
    case Type::F64: return "double";
    case Type::C32: return "complex";
    case Type::C64: return "double-complex";
  }
  return {};
}

// A TIFF's text is ASCII, so the letters are references. A length without a unit would be in micrometres.
std::string_view unit_symbol(std::string_view unit) {
  return unit.empty() ? "pixel" : unit == "um" ? "&#181;m" : unit == "angstrom" ? "&#197;" : unit;
}

}  // namespace

bool is_ome_description(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != text.npos && text[start] == '<' &&
         (text.find("<OME") != text.npos || text.find(":OME") != text.npos);
}

std::optional<OmeImage> ome_image(std::string_view xml, const OmeStart& start,
                                  const std::function<std::string(const std::string& file)>& description_in) {
  pugi::xml_document document;
  xml_node root = parse(document, xml);
  const std::string own_id = root.attribute("UUID").value();
  if (const xml_node link = child(root, "BinaryOnly"))
    root = parse(document, description_in(link.attribute("MetadataFile").value()));
  const Files files(root, own_id, start.file);

  for (const xml_node element : children(root, "Image")) {
    const xml_node pixels = child(element, "Pixels");
    const std::optional<std::vector<Axis>> outer = outer_axes(pixels, {nullptr, start.page.axes, {}});
    if (!outer) continue;
    OmeImage image{start.page.stacked(*outer), {}};
    image.pages = listed_pages(pixels, *outer, image.stack.pages, files);
    const bool has_start = std::ranges::any_of(image.pages, [&](const OmePages& pages) {
      return pages.file.empty() && start.directory >= pages.directory &&
             start.directory < pages.directory + pages.count;
    });
    if (!has_start) continue;
    require_each_page_once(image);
    if (pixels.attribute("PhysicalSizeX") || start.page.unit.empty())
      image.stack.set_lengths(length(pixels, 'Z'), length(pixels, 'Y'), length(pixels, 'X'));
    return image;
  }
  return std::nullopt;
}

std::string ome_description(const Volume& volume) {
  const std::string names = volume.names();
  const std::string_view type = pixel_type(volume.samples->type());
  const int64_t samples = volume.axis('S').extent;
  const bool is_interleaved = names.ends_with("YXS");
  if (type.empty() || !(is_interleaved || names.ends_with(samples > 1 ? "SYX" : "YX"))) return {};

  std::string order = "XY";
  for (const char name : std::string(names.rbegin(), names.rend()) + "CZT") {
    if (name != 'S' && order.find(name) == order.npos) order += name;
  }
  std::string sizes;
  for (const char name : order)
    sizes += fmt::format(R"( Size{}="{}")", name, volume.axis(name).extent * (name == 'C' ? samples : 1));
  for (const Axis& axis : volume.axes) {
    if (axis.name == 'T') {
      sizes += fmt::format(R"( TimeIncrement="{}" TimeIncrementUnit="s")", axis.spacing);
    } else if (axis.name != 'C' && axis.name != 'S' && (axis.spacing != 1 || !volume.unit.empty())) {
      sizes += fmt::format(R"( PhysicalSize{0}="{1}" PhysicalSize{0}Unit="{2}")", axis.name, axis.spacing,
                           unit_symbol(volume.unit));
    }
  }
  std::string channels;
  for (int64_t c = 0; c < volume.axis('C').extent; ++c)
    channels += fmt::format(R"(<Channel ID="Channel:0:{}" SamplesPerPixel="{}"/>)", c, samples);
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>)"
      R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="qc"><Image ID="Image:0">)"
      R"(<Pixels ID="Pixels:0" DimensionOrder="{}" Type="{}" BigEndian="false" Interleaved="{}"{}>)"
      R"({}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
      order, type, is_interleaved, sizes, channels,
      volume.axis('T').extent * volume.axis('Z').extent * volume.axis('C').extent);
}

}  // namespace qc
