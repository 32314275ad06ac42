// An entry is one file, named by the hash of its key. It holds a checksum of name and data, then the data.
//
// A write does not list the folder. It appends to a tally instead, one byte for each share of the cache that
// it may take, which needs no lock. Only when the tally says that the cache may be full is the folder listed,
// trimmed with room to spare, and the tally set to what is left.
#include "runtime/devices/disk_cache.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <vector>

#include "runtime/core/console.h"
#include "runtime/core/environment.h"
#include "runtime/io/file.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_bytes = size_t{256} << 20;
constexpr size_t max_entries = 4096;
constexpr size_t share_bytes = max_bytes / max_entries;
constexpr size_t shares_after_trimming = max_entries / 8 * 7;
constexpr size_t digest_length = 32;
constexpr std::string_view suffix = ".qc-cache";
constexpr std::string_view tally_name = "qc-tally";

std::string digest(std::string_view context, std::string_view text) {
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(text.data(), text.size(), XXH3_64bits(context.data(), context.size()));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// Empty when the user has no home.
fs::path cache_folder() {
  if (fs::path chosen = environment("QC_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const fs::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "qc";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache/qc";
}

bool is_ours_alone(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<Diagnostic> why_unused(const fs::path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || is_ours_alone(status))
    return std::nullopt;
  const bool is_ours = status.st_uid == geteuid();
  return Diagnostic{.message = fmt::format("the kernel cache {} is not used, as {}", folder.string(),
                                           is_ours ? "others can write to it" : "another user owns it"),
                    .fix = fmt::format("{}set QC_CACHE_DIR to a folder of your own",
                                       is_ours ? "run `chmod go-w` on it, or " : ""),
                    .is_warning = true};
}

// Empty if there is none.
fs::path trusted_folder() {
  static std::atomic<bool> has_warned;
  fs::path folder = cache_folder();
  const std::optional<Diagnostic> warning = why_unused(folder);
  if (warning && !has_warned.exchange(true)) report(*warning);
  return warning ? fs::path() : folder;
}

std::string entry_name(std::string_view key) { return digest(QC_VERSION, key).append(suffix); }

struct Entry {
  fs::path path;
  fs::file_time_type last_used;
  size_t bytes;
};

// Only our own files, as the folder may hold others. Another process may remove any of them meanwhile.
std::vector<Entry> list_entries(const fs::path& folder) {
  std::vector<Entry> entries;
  std::error_code end;
  for (fs::directory_iterator file(folder, end); !end && file != fs::directory_iterator();
       file.increment(end)) {
    if (file->path().extension() != suffix) continue;
    std::error_code gone;
    Entry entry{file->path(), file->last_write_time(gone), file->file_size(gone)};
    if (!gone) entries.push_back(std::move(entry));
  }
  return entries;
}

size_t shares(size_t entries, size_t bytes) {
  return std::max(entries, (bytes + share_bytes - 1) / share_bytes);
}

// Returns the shares that are left.
size_t remove_least_recently_used(const fs::path& folder) {
  std::vector<Entry> entries = list_entries(folder);
  std::ranges::sort(entries, std::greater(), &Entry::last_used);
  size_t count = 0;
  size_t bytes = 0;
  size_t left = 0;
  std::error_code ignored;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    if (shares(++count, bytes) > shares_after_trimming && count > 1)
      fs::remove(entry.path, ignored);
    else
      left = shares(count, bytes);
  }
  return left;
}

void count_new_entry(const fs::path& folder, size_t bytes) {
  const fs::path tally = folder / tally_name;
  std::error_code ignored;
  const bool was_counted = fs::exists(tally, ignored);
  std::ofstream file(tally, std::ios::app);
  file << std::string(shares(1, bytes), '\0') << std::flush;
  if (was_counted && file && fs::file_size(tally, ignored) <= max_entries) return;
  fs::resize_file(tally, remove_least_recently_used(folder), ignored);
}

}  // namespace

std::optional<std::string> DiskCache::find(std::string_view key) const {
  const fs::path folder = enabled_ ? trusted_folder() : fs::path();
  if (folder.empty()) return std::nullopt;
  const std::string name = entry_name(key);
  std::error_code ignored;
  if (fs::file_size(folder / name, ignored) > max_bytes) return std::nullopt;  // Also when there is no file.
  try {
    // The open file is what counts, since the folder may have been swapped by now.
    const InputFile file(folder / name);
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0 || !is_ours_alone(status)) return std::nullopt;
    std::string entry = file.read(0, file.size());
    if (entry.size() < digest_length) return std::nullopt;
    if (!entry.starts_with(digest(name, std::string_view(entry).substr(digest_length)))) return std::nullopt;
    fs::last_write_time(folder / name, fs::file_time_type::clock::now(), ignored);
    return std::move(entry.erase(0, digest_length));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskCache::put(std::string_view key, std::string_view data) const {
  const fs::path folder = enabled_ ? trusted_folder() : fs::path();
  if (folder.empty() || digest_length + data.size() > max_bytes) return;
  const std::string name = entry_name(key);
  std::error_code ignored;
  if (fs::create_directories(folder, ignored)) fs::permissions(folder, fs::perms::owner_all, ignored);
  try {
    // The new entry would keep the owner of the old.
    if (struct stat old{}; stat((folder / name).c_str(), &old) == 0 && !is_ours_alone(old))
      fs::remove(folder / name, ignored);
    write_file_with(folder / name, [&](const OutputFile& file) {
      fchmod(file.descriptor, S_IRUSR | S_IWUSR);
      file.write(digest(name, data).append(data));
    });
  } catch (const Error&) {
    return;
  }
  count_new_entry(folder, digest_length + data.size());
}

DiskCache::Usage DiskCache::usage() {
  Usage usage{cache_folder()};
  usage.why_unused = why_unused(usage.folder);
  for (const Entry& entry : list_entries(usage.folder)) {
    ++usage.entries;
    usage.bytes += entry.bytes;
  }
  return usage;
}

void DiskCache::clear() {
  std::error_code ignored;
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  for (const Entry& entry : list_entries(folder)) fs::remove(entry.path, ignored);
  fs::remove(folder / tally_name, ignored);
}

}  // namespace qc
