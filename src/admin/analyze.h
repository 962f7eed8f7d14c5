/* ANALYZE of an olap table. */
#pragma once

#include "foreign/fdwapi.h"

extern void analyze_fill_routine(FdwRoutine *routine);
