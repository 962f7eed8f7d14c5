/* The foreign-data callbacks of INSERT, COPY, UPDATE, DELETE and TRUNCATE. */
#pragma once

#include "foreign/fdwapi.h"

/* The text, by its address, of a running DELETE that is to leave no tombstones; or NULL. */
extern const char *delete_without_tombstones;

extern void modify_fill_routine(FdwRoutine *routine);
