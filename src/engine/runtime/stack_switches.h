// Tells the sanitizers when a fiber's stack is entered and left. Without one it does nothing.
#pragma once

#include <cstddef>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define OLAP_ADDRESS_SANITIZER
#endif
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(OLAP_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>

namespace olap {

class StackSwitches {
 public:
  void before_entering(const char* stack, size_t size) {
    __sanitizer_start_switch_fiber(&outside_, stack, size);
  }
  void after_entering() { __sanitizer_finish_switch_fiber(inside_, &outer_stack_, &outer_size_); }
  void before_leaving(bool has_ended) {
    if (has_ended) {
      __asan_handle_no_return();
    }
    __sanitizer_start_switch_fiber(has_ended ? nullptr : &inside_, outer_stack_, outer_size_);
  }
  void after_leaving() { __sanitizer_finish_switch_fiber(outside_, nullptr, nullptr); }

 private:
  void* inside_ = nullptr;
  void* outside_ = nullptr;
  const void* outer_stack_ = nullptr;
  size_t outer_size_ = 0;
};

}  // namespace olap

#elif defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>

namespace olap {

class StackSwitches {
 public:
  ~StackSwitches() { __tsan_destroy_fiber(inside_); }

  [[gnu::always_inline]] void before_entering(const char* /*stack*/, size_t /*size*/) {
    outside_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(inside_, 0);
  }
  void after_entering() {}
  [[gnu::always_inline]] void before_leaving(bool /*has_ended*/) {
    __tsan_switch_to_fiber(outside_, 0);
  }
  void after_leaving() {}

 private:
  void* inside_ = __tsan_create_fiber(0);
  void* outside_ = nullptr;
};

}  // namespace olap

#else

namespace olap {

class StackSwitches {
 public:
  void before_entering(const char* /*stack*/, size_t /*size*/) {}
  void after_entering() {}
  void before_leaving(bool /*has_ended*/) {}
  void after_leaving() {}
};

}  // namespace olap

#endif
