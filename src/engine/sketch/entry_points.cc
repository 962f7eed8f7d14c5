#include "engine/abi/sketch.h"
#include "engine/runtime/error.h"
#include "engine/sketch/sketch.h"
#include "engine/sketch/value_hash.h"

namespace {

// `update` returns the new size, as the functions of sketch.h do.
template <typename Update>
bool try_update(OlapSketch* sketch, size_t* needed, OlapError* error, Update update) {
  return olap::guarded(error, [&] {
    *needed = update(sketch->data, sketch->size, sketch->capacity);
    if (*needed <= sketch->capacity) {
      sketch->size = *needed;
    }
  });
}

}  // namespace

bool olap_sketch_add(OlapSketch* sketch, OlapType type, const OlapValue* value, size_t* needed,
                     OlapError* error) {
  return try_update(sketch, needed, error, [&](char* state, size_t size, size_t capacity) {
    return sketch->kind == OLAP_SKETCH_DISTINCT
               ? olap::distinct_sketch::add(state, size, capacity, olap::sketch_hash(type, *value))
               : olap::quantile_sketch::add(state, size, capacity, value->real);
  });
}

bool olap_sketch_merge(OlapSketch* sketch, OlapBytes other, size_t* needed, OlapError* error) {
  const auto merge = sketch->kind == OLAP_SKETCH_DISTINCT ? olap::distinct_sketch::merge
                                                          : olap::quantile_sketch::merge;
  return try_update(sketch, needed, error, [&](char* state, size_t size, size_t capacity) {
    return merge(state, size, capacity, {other.data, other.size});
  });
}

bool olap_sketch_result(const OlapSketch* sketch, double fraction, OlapValue* result,
                        OlapError* error) {
  return olap::guarded(error, [&] {
    const std::string_view state(sketch->data, sketch->size);
    *result = {};
    if (sketch->kind == OLAP_SKETCH_DISTINCT) {
      result->kind = OLAP_VALUE_INTEGER;
      result->integer = olap::distinct_sketch::estimate(state);
    } else if (const std::optional<double> value =
                   olap::quantile_sketch::quantile(state, fraction)) {
      result->kind = OLAP_VALUE_FLOAT;
      result->real = *value;
    }
  });
}
