#include "runtime/devices/disk_cache.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "runtime/io/file.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
 protected:
  DiskCacheTest() {
    std::string pattern = testing::TempDir() + "qc-XXXXXX";
    root_ = mkdtemp(pattern.data());
    folder_ = root_ / "new/cache";
    setenv("QC_CACHE_DIR", folder_.c_str(), 1);
  }
  ~DiskCacheTest() override { fs::remove_all(root_); }

  fs::path only_entry() const {
    for (const fs::path& path : fs::directory_iterator(folder_)) {
      if (path.extension() == ".qc-cache") return path;
    }
    return {};
  }

  fs::path root_, folder_;
  DiskCache cache_{true};
};

TEST_F(DiskCacheTest, FindsWhatWasPutUnderTheSameKey) {
  const std::string binary("a\0b", 3);
  cache_.put("key", binary);
  cache_.put("empty", "");
  EXPECT_EQ(cache_.find("key"), binary);
  EXPECT_EQ(cache_.find("empty"), "");
  EXPECT_EQ(cache_.find("other"), std::nullopt);
  EXPECT_EQ(DiskCache(false).find("key"), std::nullopt);
}

TEST_F(DiskCacheTest, WritesNothingWhenDisabled) {
  DiskCache(false).put("key", "data");
  EXPECT_FALSE(fs::exists(folder_));
}

TEST_F(DiskCacheTest, MissesDamagedEntriesAndReplacesThem) {
  cache_.put("key", "some data");
  const std::string good = read_file(only_entry());
  for (size_t at = 0; at < good.size(); ++at) {
    std::string flipped = good;
    flipped[at] ^= 1;
    for (const std::string& bad : {flipped, good.substr(0, at)}) {
      write_file(only_entry(), bad);
      EXPECT_EQ(cache_.find("key"), std::nullopt);
    }
  }
  cache_.put("key", "some data");
  EXPECT_EQ(cache_.find("key"), "some data");
}

TEST_F(DiskCacheTest, LeavesAFolderAloneThatOthersCanWriteTo) {
  cache_.put("key", "data");
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(folder_, fs::perms::owner_all | others);
    EXPECT_EQ(cache_.find("key"), std::nullopt);
    cache_.put("other", "data");
    EXPECT_EQ(DiskCache::usage().entries, 1);
    EXPECT_TRUE(DiskCache::usage().why_unused.value().message.ends_with("others can write to it"));
  }
  fs::permissions(folder_, fs::perms::owner_all | fs::perms::others_read);
  EXPECT_EQ(cache_.find("key"), "data");
}

TEST_F(DiskCacheTest, ReplacesAnEntryThatOthersCanWriteToWhateverTheUmask) {
  cache_.put("key", "data");
  fs::permissions(only_entry(), fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(cache_.find("key"), std::nullopt);
  const mode_t usual = umask(0);
  cache_.put("key", "data");
  umask(usual);
  EXPECT_EQ(cache_.find("key"), "data");
}

TEST_F(DiskCacheTest, TakesNothingThatAnotherUserOwns) {
  cache_.put("key", "data");
  if (chown(only_entry().c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_EQ(cache_.find("key"), std::nullopt);
  cache_.put("key", "data");
  EXPECT_EQ(cache_.find("key"), "data");
  ASSERT_EQ(chown(folder_.c_str(), geteuid() + 1, -1), 0);
  EXPECT_EQ(cache_.find("key"), std::nullopt);
  EXPECT_TRUE(DiskCache::usage().why_unused.value().message.ends_with("another user owns it"));
}

TEST_F(DiskCacheTest, MissesWhenTheFolderCannotBeMade) {
  write_file(root_ / "new", "a file in the way");
  cache_.put("key", "data");
  EXPECT_EQ(cache_.find("key"), std::nullopt);
  EXPECT_EQ(DiskCache::usage().entries, 0);
}

TEST_F(DiskCacheTest, DropsTheLeastRecentlyUsedBeyondItsBound) {
  cache_.put("old but used", "data");
  const fs::path used = only_entry();
  const fs::path stale = fs::path(used).replace_filename("stale").replace_extension(used.extension());
  write_file(stale, "");
  fs::resize_file(stale, size_t{256} << 20);
  fs::last_write_time(used, fs::last_write_time(stale) - std::chrono::hours(2));
  fs::last_write_time(stale, fs::last_write_time(stale) - std::chrono::hours(1));
  EXPECT_TRUE(cache_.find("old but used"));
  cache_.put("new", "data");
  EXPECT_TRUE(fs::exists(stale)) << "a write need not list the folder";
  fs::remove(folder_ / "qc-tally");
  cache_.put("new", "data");
  EXPECT_FALSE(fs::exists(stale));
  EXPECT_EQ(DiskCache::usage().entries, 2);
}

TEST_F(DiskCacheTest, NeverHoldsMoreThanItsNumberOfEntries) {
  cache_.put("first", "data");
  for (int i = 0; i < 4000; ++i) fs::create_hard_link(only_entry(), folder_ / fmt::format("{}.qc-cache", i));
  fs::resize_file(folder_ / "qc-tally", 4001);
  for (int i = 0; i < 95; ++i) cache_.put(std::to_string(i), "data");
  EXPECT_EQ(DiskCache::usage().entries, 4096);
  cache_.put("last", "data");
  EXPECT_EQ(DiskCache::usage().entries, 3584);
}

TEST_F(DiskCacheTest, ClearsOnlyItsOwnFiles) {
  cache_.put("key", "data");
  write_file(folder_ / "notes.txt", "mine");
  DiskCache::clear();
  EXPECT_EQ(fs::directory_iterator(folder_)->path().filename(), "notes.txt");
  EXPECT_EQ(cache_.find("key"), std::nullopt);
}

TEST_F(DiskCacheTest, ConcurrentUsersSeeOnlyWholeEntries) {
  const auto use = [&](char letter) {
    for (int round = 0; round < 50; ++round) {
      cache_.put("key", std::string(100'000, letter));
      const std::string found = cache_.find("key").value_or("missed");
      EXPECT_TRUE(found == std::string(100'000, found[0]));
    }
  };
  const std::jthread other(use, 'a');
  use('b');
}

}  // namespace
}  // namespace qc
