// Errors: thrown inside the engine, and turned into an OlapError at its C boundary.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "engine/abi/value.h"

namespace olap {

namespace sqlstate {
inline constexpr const char* kNotSupported = "0A000";
inline constexpr const char* kOutOfRange = "22003";
inline constexpr const char* kDivisionByZero = "22012";
inline constexpr const char* kInvalidParameter = "22023";
inline constexpr const char* kUniqueViolation = "23505";
inline constexpr const char* kSerializationFailure = "40001";
inline constexpr const char* kDiskFull = "53100";
inline constexpr const char* kOutOfMemory = "53200";
inline constexpr const char* kConfigurationLimit = "53400";
inline constexpr const char* kProgramLimit = "54000";
inline constexpr const char* kCancelled = "57014";
inline constexpr const char* kIoError = "58030";
inline constexpr const char* kInternal = "XX000";
inline constexpr const char* kDataCorrupted = "XX001";
}  // namespace sqlstate

class Error : public std::runtime_error {
 public:
  // `state` and `hint` are string literals.
  Error(const char* state, const std::string& message, const char* hint = "")
      : std::runtime_error(message), state_(state), hint_(hint) {}

  [[nodiscard]] const char* state() const { return state_; }
  [[nodiscard]] const char* hint() const { return hint_; }

 private:
  const char* state_;
  const char* hint_;
};

// In PostgreSQL's words.
[[noreturn]] void throw_division_by_zero();
[[noreturn]] void throw_float_overflow();

// Describes the exception that is being handled.
void report_current_exception(OlapError* error) noexcept;

// Runs the body of a C entry point. False, with `error` filled, if it threw.
template <typename Body>
bool guarded(OlapError* error, Body&& body) noexcept {
  try {
    error->sqlstate[0] = '\0';
    std::forward<Body>(body)();
    return true;
  } catch (...) {
    report_current_exception(error);
    return false;
  }
}

}  // namespace olap
