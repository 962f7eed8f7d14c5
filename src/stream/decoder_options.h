/* Describes a table, its format and its schema registry to the engine's decoder. */
#pragma once

#include "stream/config.h"

/* Times that name no zone are read in the present TimeZone. */
extern OlapDecoderOptions decoder_options_for(Relation relation, const Table *table,
											  const StreamConfig *config);
