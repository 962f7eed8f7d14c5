/* numeric to and from the engine's values, on its digits where it fits 64 bits. */
#pragma once

#include "engine/olap_engine.h"

extern void decimal_encode(Datum numeric, OlapValue *value);

/* `scale` is at most OLAP_MAX_DECIMAL_SCALE. */
extern Datum decimal_decode(int64 integer, int scale);
