#include "runtime/core/build_id.h"

#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <span>

namespace qc {
namespace {

using Segment = ElfW(Phdr);
using Note = ElfW(Nhdr);

std::string id_among_notes(const uint8_t* notes, const Segment& segment) {
  const size_t unit = std::max<size_t>(segment.p_align, 4);
  const auto aligned = [&](size_t offset) { return (offset + unit - 1) / unit * unit; };
  for (size_t at = 0; at + sizeof(Note) <= segment.p_memsz;) {
    const auto* note = reinterpret_cast<const Note*>(notes + at);
    const std::string_view owner(reinterpret_cast<const char*>(note + 1), note->n_namesz);
    at = aligned(at + sizeof(Note) + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && owner.starts_with(ELF_NOTE_GNU))
      return fmt::format("{:02x}", fmt::join(notes + at, notes + at + note->n_descsz, ""));
    at = aligned(at + note->n_descsz);
  }
  return {};
}

int read_id_if_ours(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t here = reinterpret_cast<uintptr_t>(&read_id_if_ours) - object->dlpi_addr;
  const bool is_ours = std::ranges::any_of(segments, [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  });
  if (!is_ours) return 0;
  std::string& id = *static_cast<std::string*>(result);
  for (const Segment& segment : segments) {
    if (segment.p_type == PT_NOTE && id.empty())
      id = id_among_notes(reinterpret_cast<const uint8_t*>(object->dlpi_addr + segment.p_vaddr), segment);
  }
  return 1;
}

}  // namespace

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_id_if_ours, &found);
    return found;
  }();
  return id;
}

}  // namespace qc
