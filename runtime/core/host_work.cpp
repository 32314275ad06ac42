#include "runtime/core/host_work.h"

#include <utility>

namespace qc {
namespace {

constinit thread_local const HostWork* innermost_work = nullptr;
constinit thread_local const DownloadListener* innermost_listener = nullptr;

}  // namespace

HostWork::HostWork(Kind kind, std::string_view name)
    : kind(kind), name(name), outer_(std::exchange(innermost_work, this)) {}

HostWork::~HostWork() { innermost_work = outer_; }

DownloadListener::DownloadListener(Listen listen)
    : listen_(std::move(listen)), outer_(std::exchange(innermost_listener, this)) {}

DownloadListener::~DownloadListener() { innermost_listener = outer_; }

void DownloadListener::tell(const Array& array, size_t bytes, bool follows_elements) {
  if (!innermost_listener) return;
  if (innermost_work)
    return innermost_listener->listen_(array, bytes, innermost_work->kind, innermost_work->name);
  innermost_listener->listen_(array, bytes,
                              follows_elements ? HostWork::Kind::Elements : HostWork::Kind::Expression, {});
}

}  // namespace qc
