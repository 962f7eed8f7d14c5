/* Whether the options that say how to read a message suit the table. These raise errors. */
#pragma once

#include "foreign/foreign.h"

#include "store/table.h"

extern void format_check(const Table *table);
/* `server` is the one that the table streams from. */
extern void format_check_server(const Table *table, const ForeignServer *server);
