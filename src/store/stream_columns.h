/* The columns of the stores that only streamed tables have. See stores.h for the rules. */
#pragma once

#include "catalog/pg_type_d.h"

#define OFFSETS_KEY_COUNT 1
#define OFFSETS_COLUMNS                                                                            \
	{"partition", INT8OID},                                                                        \
	{                                                                                              \
		"next_offset", INT8OID                                                                     \
	}

#define REJECTED_KEY_COUNT 2
#define REJECTED_COLUMNS                                                                           \
	{"partition", INT8OID}, {"message_offset", INT8OID}, {"reason", TEXTOID}, {"key", BYTEAOID},   \
	{                                                                                              \
		"value", BYTEAOID                                                                          \
	}
