// A function that runs on a stack of its own, and can step aside in the middle.
#pragma once

#include <ucontext.h>

#include <functional>

#include "engine/runtime/stack_switches.h"

namespace olap {

// For one thread. It may be destroyed only before it starts or after it ends.
class Fiber {
 public:
  // `body` must not throw.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Runs the body until it suspends or ends.
  void resume();
  // From inside the body: returns to the caller of resume().
  void suspend();

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  static void enter();

  std::function<void()> body_;
  char* stack_;
  bool started_ = false;
  bool ended_ = false;
  ucontext_t inside_{};
  ucontext_t outside_{};
  StackSwitches switches_;
};

}  // namespace olap
