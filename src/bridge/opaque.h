/*
 * Values of the types that the engine has no kernels for, as bytes that depend on no setting and
 * keep their meaning in another cluster. Reading validates them.
 */
#pragma once

#include "engine/olap_engine.h"

typedef struct OpaqueCodec OpaqueCodec;

/* `type` is no domain. */
extern OpaqueCodec *opaque_codec_create(Oid type);
extern OlapBytes opaque_encode(OpaqueCodec *codec, Datum datum);
extern Datum opaque_decode(OpaqueCodec *codec, OlapBytes bytes);
