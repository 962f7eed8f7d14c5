/* Between PostgreSQL's values and the engine's. A domain counts as its base type. */
#pragma once

#include "lib/stringinfo.h"

#include "engine/olap_engine.h"

typedef struct Codec
{
	OlapType type;
	struct OpaqueCodec *opaque; /* for OLAP_OPAQUE */
} Codec;

/* OLAP_OPAQUE for a type without native kernels. text and varchar are OLAP_TEXT; char(n) is not. */
extern OlapType codec_engine_type(Oid type);

/* False for pseudo-types, such as record, and for types that cannot be read back. */
extern bool codec_supports(Oid type);

/* Whether two values of the type are equal (in a deterministic collation) just if their bytes are.
 */
extern bool codec_opaque_equality_is_bytewise(Oid type);

/* For use within one statement; allocates in the current memory context. Cheap for native types. */
extern void codec_init(Codec *codec, Oid type);

/* The value borrows the datum's bytes, or has its own in the current memory context. */
extern void codec_encode(const Codec *codec, Datum datum, bool isnull, OlapValue *value);

/* The datum is a copy in the current memory context. Raises an error for an impossible value. */
extern Datum codec_decode(const Codec *codec, const OlapValue *value, bool *isnull);

/* A value as portable bytes. The value that is read borrows from the buffer. */
extern void codec_write_value(StringInfo buffer, const OlapValue *value);
extern void codec_read_value(StringInfo buffer, OlapValue *value);

/* Raises an error unless the bytes are text in the database's encoding. */
extern void codec_verify_text(OlapBytes text);
extern void codec_report_damage(void) __attribute__((noreturn));
