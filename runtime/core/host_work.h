// What the host is busy with, so that --explain can say why an array has left the GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace qc {

class Array;

// Holds on its thread for as long as it lives, or until another is made.
class HostWork {
 public:
  enum class Kind : uint8_t {
    Expression,  // The interpreter's own.
    Elements,    // The same, when it has read or written elements one by one.
    Builtin,     // The function `name`.
    Loop,        // A compiled one.
    Snapshot,    // Keeps the arrays of a loop that may have to be undone.
    Eviction,    // Makes room on the device.
  };

  explicit HostWork(Kind kind, std::string_view name = {});
  ~HostWork();
  HostWork(const HostWork&) = delete;
  HostWork& operator=(const HostWork&) = delete;

  const Kind kind;
  const std::string_view name;

 private:
  const HostWork* outer_;
};

// Hears of each copy from a device that its thread makes while it lives.
class DownloadListener {
 public:
  using Listen =
      std::function<void(const Array& array, size_t bytes, HostWork::Kind kind, std::string_view name)>;

  explicit DownloadListener(Listen listen);
  ~DownloadListener();
  DownloadListener(const DownloadListener&) = delete;
  DownloadListener& operator=(const DownloadListener&) = delete;

  static void tell(const Array& array, size_t bytes, bool follows_elements);

 private:
  Listen listen_;
  const DownloadListener* outer_;
};

}  // namespace qc
