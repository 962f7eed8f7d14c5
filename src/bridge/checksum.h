/* Stored bytes that are followed by their CRC-32C. */
#pragma once

#include "engine/olap_engine.h"

extern Datum checksummed_datum(OlapBytes bytes);

/* False if the datum is damaged. Borrows as varlena_bytes() does. */
extern bool checksummed_bytes(Datum datum, OlapBytes *bytes);
