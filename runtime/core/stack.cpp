#include "runtime/core/stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace qc {
namespace {

constexpr size_t enough_bytes = size_t{6} << 20;
constexpr size_t spare_bytes = size_t{16} << 20;
constexpr size_t guard_bytes = size_t{1} << 20;

std::span<const char> thread_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  return {static_cast<const char*>(lowest), size};
}

std::span<const char>& stack_in_use() {
  thread_local std::span<const char> stack = thread_stack();
  return stack;
}

// A coroutine of the host runs on a stack of unknown size.
bool has_enough_stack() {
  const std::span<const char> stack = stack_in_use();
  const size_t left =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(stack.data());
  return left >= enough_bytes && left <= stack.size();
}

class SpareStack {
 public:
  SpareStack()
      : memory_(static_cast<char*>(mmap(nullptr, spare_bytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0))) {
    if (memory_ == MAP_FAILED) throw std::bad_alloc();
    mprotect(memory_, guard_bytes, PROT_NONE);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() { munmap(memory_, spare_bytes); }

  static SpareStack& of_thread() {
    thread_local SpareStack stack;
    return stack;
  }

  void run(const std::function<void()>& action) {
    if (action_) return action();
    action_ = &action;
    getcontext(&inner_);
    inner_.uc_stack = {.ss_sp = memory_ + guard_bytes, .ss_size = spare_bytes - guard_bytes};
    inner_.uc_link = &outer_;
    makecontext(&inner_, enter, 0);
    const auto before = std::exchange(stack_in_use(), {memory_ + guard_bytes, spare_bytes - guard_bytes});
    swapcontext(&outer_, &inner_);
    stack_in_use() = before;
    action_ = nullptr;
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

 private:
  // An exception cannot cross from one stack to the other.
  static void enter() {
    try {
      (*of_thread().action_)();
    } catch (...) {
      of_thread().thrown_ = std::current_exception();
    }
  }

  char* memory_;
  ucontext_t inner_{};
  ucontext_t outer_{};
  const std::function<void()>* action_ = nullptr;
  std::exception_ptr thrown_;
};

}  // namespace

std::span<const char> current_stack() { return stack_in_use(); }

void with_deep_stack(const std::function<void()>& action) {
  has_enough_stack() ? action() : SpareStack::of_thread().run(action);
}

std::optional<pthread_t> start_thread(size_t stack_bytes, std::function<void()> body) {
  using Body = std::unique_ptr<std::function<void()>>;
  Body owned = std::make_unique<Body::element_type>(std::move(body));
  const auto start = [](void* argument) -> void* {
    (*Body(static_cast<Body::pointer>(argument)))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const bool has_started = pthread_create(&thread, &attributes, start, owned.get()) == 0;
  pthread_attr_destroy(&attributes);
  if (!has_started) return std::nullopt;
  std::ignore = owned.release();
  return thread;
}

}  // namespace qc
