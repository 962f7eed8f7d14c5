// The hash that distinct sketches count. Stored sketches depend on it: never change it.
//
// Equal values have equal hashes whatever their form: 1.0 and 1.00, a numeric as a word or as
// text, 0 and -0, integers of any width. Text and opaque values are equal when their bytes are.
#pragma once

#include <cstdint>

#include "engine/values/vector.h"

namespace olap {

// Of a value that is not NULL.
uint64_t sketch_hash(OlapType type, const OlapValue& value);

// Writes `size` hashes to `out`. That of a NULL row is arbitrary.
void sketch_hashes(const Vector& vector, const Shape& shape, uint32_t size, uint64_t* out);

}  // namespace olap
