/* PostgreSQL's order and equality, as far as the engine can follow them. */
#pragma once

#include "engine/olap_engine.h"

/* False if the engine cannot order text by it, as with a nondeterministic collation. */
extern bool olap_collation_is_supported(Oid collation);

/* For a supported collation: NULL for byte order and for InvalidOid. Never freed. */
extern const OlapCollation *olap_collation(Oid collation);

/* True if the engine may group values of this type, or count the distinct ones. */
extern bool olap_equality_is_supported(Oid type, int32 typmod, Oid collation);

/* True if the engine sorts them as the type's default btree operator class does. */
extern bool olap_order_is_supported(Oid type, Oid collation);

/* True if text is equal just when its bytes are. False for InvalidOid. */
extern bool collation_is_deterministic(Oid collation);

/* True if only the ASCII letters have a case. */
extern bool collation_has_c_letters(Oid collation);

/* Negative, 0 or positive, in byte order. Safe on any thread. */
extern int compare_bytes(OlapBytes left, OlapBytes right);
