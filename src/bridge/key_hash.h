/* Hashes that agree with a type's equality, and that a dump into another cluster does not change.
 */
#pragma once

#include "engine/olap_engine.h"

typedef struct KeyHasher KeyHasher;

/* NULL for a type that has no such hash. Allocates in the current memory context. */
extern KeyHasher *key_hasher_create(Oid type, Oid collation);

/* Whether two values are equal just if the engine's integers or bytes are. */
extern bool key_hasher_is_plain(const KeyHasher *hasher);

/* Adds a value to a hash. Unless the hasher is plain, it allocates in the current memory context.
 */
extern uint64 key_hasher_add(const KeyHasher *hasher, uint64 hash, const OlapValue *value);
