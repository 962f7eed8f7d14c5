/* Setting a foreign table's options in the catalogs. A NULL value removes the option. */
#pragma once

#include "access/attnum.h"
#include "nodes/pg_list.h"

extern void set_table_option(Oid relid, const char *name, const char *value);
extern void set_column_option(Oid relid, AttrNumber attnum, const char *name, const char *value);
/* Gives each column its value. Each call rebuilds the table's cache entry, with all its columns. */
extern void set_column_options(Oid relid, List *attnums, const char *name, List *values);
