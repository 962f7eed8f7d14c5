/* Finds the stretches of time, such as local days, in which an expression of a time is constant. */
#pragma once

#include "expression/time_operation.h"

typedef struct Grain
{
	Node *time; /* all that the expression depends on: a timestamp or timestamptz */
	OlapGrain cuts;
	const pg_tz *zones[OLAP_MAX_GRAIN_ZONES]; /* what cuts.zones is to stand for */
} Grain;

/* For an expression whose constant parts are Consts. False if no grain is known. */
extern bool find_grain(Node *node, Grain *grain);
