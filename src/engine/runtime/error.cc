#include "engine/runtime/error.h"

#include <cstdio>
#include <new>

namespace olap {
namespace {

void fill(OlapError* error, const char* state, const char* message, const char* hint) {
  std::snprintf(error->sqlstate, sizeof error->sqlstate, "%s", state);
  std::snprintf(error->message, sizeof error->message, "%s", message);
  std::snprintf(error->hint, sizeof error->hint, "%s", hint);
}

}  // namespace

void throw_division_by_zero() {
  throw Error(sqlstate::kDivisionByZero, "division by zero");
}

void throw_float_overflow() {
  throw Error(sqlstate::kOutOfRange, "value out of range: overflow");
}

void report_current_exception(OlapError* error) noexcept {
  try {
    throw;
  } catch (const Error& failure) {
    fill(error, failure.state(), failure.what(), failure.hint());
  } catch (const std::bad_alloc&) {
    fill(error, sqlstate::kOutOfMemory, "out of memory",
         "Lower olap.query_memory or olap.total_memory.");
  } catch (const std::exception& failure) {
    fill(error, sqlstate::kInternal, failure.what(), "");
  } catch (...) {
    fill(error, sqlstate::kInternal, "unknown failure in the olap engine", "");
  }
}

}  // namespace olap
