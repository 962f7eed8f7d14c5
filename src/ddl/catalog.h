/* Setting a foreign table's options in the catalogs. A NULL value removes the option. */
#pragma once

#include "access/attnum.h"

extern void set_table_option(Oid relid, const char *name, const char *value);
extern void set_column_option(Oid relid, AttrNumber attnum, const char *name, const char *value);
