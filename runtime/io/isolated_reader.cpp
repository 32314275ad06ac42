#include "runtime/io/isolated_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "runtime/core/console.h"

namespace qc {
namespace {

constexpr int pipe_bytes = 1 << 20;
constexpr int64_t elements_per_message = 1 << 15;
constexpr int poll_milliseconds = 50;

// Two strings of bytes follow it in the pipe.
struct Message {
  enum Kind : uint8_t { Start, Put, Warn, Turn, Fail, Done } kind;
  Type stored;
  int64_t first;
  Scale scale;
  size_t sizes[2];
};

class Sender : public VolumeSink {
 public:
  explicit Sender(int pipe) : pipe_(pipe) {}

  void start(std::vector<Axis> axes, std::string_view unit, Type stored) override {
    stored_ = stored;
    send({Message::Start, stored}, {reinterpret_cast<char*>(axes.data()), axes.size() * sizeof(Axis)}, unit);
  }
  void put(int64_t first, const void* elements, int64_t count, Scale scale) override {
    const size_t size = byte_size(stored_);
    for (int64_t at = 0; at < count; at += elements_per_message) {
      send({Message::Put, stored_, first + at, scale}, {static_cast<const char*>(elements) + at * size,
                                                        std::min(count - at, elements_per_message) * size});
    }
  }
  void warn(std::string message, std::string fix) override { send({Message::Warn}, message, fix); }

  void send(Message message, std::string_view text = {}, std::string_view more = {}) const {
    message.sizes[0] = text.size();
    message.sizes[1] = more.size();
    for (std::string_view bytes : {{reinterpret_cast<char*>(&message), sizeof message}, text, more}) {
      while (!bytes.empty()) {
        const ssize_t count = write(pipe_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) _exit(1);
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
      }
    }
  }

 private:
  int pipe_;
  Type stored_ = Type::U8;
};

using Read = std::function<void(VolumeSink&, const TurnTo&)>;

[[noreturn]] void serve(const Read& read, int pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    std::signal(fault, _exit);  // No core dump.
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  Sender sender(pipe);
  try {
    read(sender, [&](const std::string& name) { sender.send({Message::Turn}, name); });
    sender.send({Message::Done});
  } catch (Error& error) {
    sender.send({Message::Fail}, error.what(), error.first().fix);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

class Child {
 public:
  explicit Child(const Read& read) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw Error(std::strerror(errno));
    fcntl(ends[0], F_SETPIPE_SZ, pipe_bytes);
    id_ = fork();
    if (id_ == 0) serve(read, ends[1]);
    const int cause = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (id_ > 0) return;
    close(pipe_);
    fail("the process that reads it does not start: {}", std::strerror(cause));
  }
  Child(const Child&) = delete;
  ~Child() {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
    close(pipe_);
  }

  void receive(void* target, size_t bytes) const {
    for (size_t done = 0; done < bytes;) {
      pollfd ready{pipe_, POLLIN};
      const bool has_news = poll(&ready, 1, poll_milliseconds) > 0;
      poll_interrupt();
      if (!has_news) continue;
      const ssize_t count = read(pipe_, static_cast<char*>(target) + done, bytes - done);
      if (count <= 0) fail("the file is damaged or truncated");
      done += count;
    }
  }

 private:
  pid_t id_;
  int pipe_;
};

}  // namespace

void read_isolated(const Read& read, VolumeSink& sink, const std::function<void()>& on_turn) {
  const Child child(read);
  std::string file;
  try {
    for (std::string text, more;;) {
      Message message{};
      child.receive(&message, sizeof message);
      text.resize(message.sizes[0]);
      more.resize(message.sizes[1]);
      child.receive(text.data(), text.size());
      child.receive(more.data(), more.size());
      switch (message.kind) {
        case Message::Start: {
          std::vector<Axis> axes(text.size() / sizeof(Axis));
          std::memcpy(axes.data(), text.data(), text.size());
          sink.start(std::move(axes), more, message.stored);
          break;
        }
        case Message::Put:
          sink.put(message.first, text.data(), text.size() / byte_size(message.stored), message.scale);
          break;
        case Message::Warn: sink.warn(text, more); break;
        case Message::Turn:
          file = text;
          on_turn();
          break;
        case Message::Fail: throw Error({}, text, more);
        case Message::Done: return;
      }
    }
  } catch (Error& error) {
    if (!file.empty()) error.first().message = fmt::format("in \"{}\", {}", file, error.what());
    throw;
  }
}

}  // namespace qc
