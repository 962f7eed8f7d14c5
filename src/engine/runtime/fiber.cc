#include "engine/runtime/fiber.h"

#include <sys/mman.h>

#include <new>
#include <utility>

namespace olap {
namespace {

// As much as a thread has; only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{8} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

// Mapping a stack costs more than a whole lookup, so one is kept for the next job.
char* spare_stack = nullptr;
Fiber* starting = nullptr;

char* take_stack() {
  if (spare_stack != nullptr) {
    return std::exchange(spare_stack, nullptr);
  }
  void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::bad_alloc();
  }
  mprotect(memory, kGuardBytes, PROT_NONE);
  return static_cast<char*>(memory);
}

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)), stack_(take_stack()) {}

Fiber::~Fiber() {
  if (spare_stack == nullptr) {
    spare_stack = stack_;
  } else {
    munmap(stack_, kStackBytes);
  }
}

void Fiber::resume() {
  if (!started_) {
    started_ = true;
    getcontext(&inside_);
    inside_.uc_stack.ss_sp = stack_;
    inside_.uc_stack.ss_size = kStackBytes;
    makecontext(&inside_, &Fiber::enter, 0);
    starting = this;
  }
  switches_.before_entering(stack_, kStackBytes);
  swapcontext(&outside_, &inside_);
  switches_.after_leaving();
}

void Fiber::suspend() {
  switches_.before_leaving(ended_);
  swapcontext(&inside_, &outside_);
  switches_.after_entering();
}

void Fiber::enter() {
  Fiber* fiber = starting;
  fiber->switches_.after_entering();
  fiber->body_();
  fiber->ended_ = true;
  fiber->suspend();
}

}  // namespace olap
