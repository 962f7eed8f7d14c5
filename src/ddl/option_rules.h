/* Which options there are, and the checks that need nothing but the value. */
#pragma once

#include "nodes/pg_list.h"

/* `catalog` is that of the object that has the options, as a validator gets it. */
extern void options_validate(List *options, Oid catalog);
