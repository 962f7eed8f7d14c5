/* The foreign-data callbacks of INSERT, COPY, UPDATE, DELETE and TRUNCATE. */
#pragma once

#include "foreign/fdwapi.h"

extern void modify_fill_routine(FdwRoutine *routine);
