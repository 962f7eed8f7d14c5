// Sets of one segment's rows, such as the deleted ones.
//
// A set is changed as *bits*: row i is bit i % 64 of word i / 64, and no bit past the last row is
// set. It is stored, and given to the engine, *encoded*.
#pragma once

#include "engine/abi/value.h"

// Returns the size, which is 0 for no rows. Writes the bytes too, unless `out` is NULL.
OLAP_API size_t olap_row_set_encode(const uint64_t* bits, uint32_t row_count, char* out);

// Sets the bits of an encoded set's rows. False if the bytes are damaged.
OLAP_API bool olap_row_set_decode(OlapBytes encoded, uint32_t row_count, uint64_t* bits);

// These three change an encoded set without its bits, in time that follows its encoded size.

// Writes a set's rows in ascending order, and returns how many: at most half its size. Returns -1
// if the set is too dense for that, or damaged.
OLAP_API int64_t olap_row_set_list(OlapBytes encoded, uint32_t row_count, uint32_t* rows);

// The most bytes that a set takes after `count` rows were added to it.
OLAP_API size_t olap_row_set_room(OlapBytes set, size_t count, uint32_t row_count);

// Writes the union of an intact set and of rows that ascend strictly, and returns its size. Adds
// to `added` the count of the rows that were new.
OLAP_API size_t olap_row_set_add(OlapBytes set, const uint32_t* rows, size_t count, char* out,
                                 int64_t* added);

// Follows rows through a merge. `sources` is the body of an OLAP_REQUEST_ROW_SOURCES, and `inputs`
// has a bit for each row of the merge's inputs, one input after the other. Sets the bit in `output`
// of each row that came from one of those. False if `sources` is damaged.
OLAP_API bool olap_row_set_follow(OlapBytes sources, const uint64_t* inputs, uint64_t input_rows,
                                  uint64_t* output, uint32_t output_rows);
