/* Counting one execution of a scan into the workload. */
#pragma once

#include "datatype/timestamp.h"

#include "workload/shape.h"

typedef struct Tally
{
	QueryShape shape;
	TimestampTz began;
} Tally;

/* `attributes` has the number of each of the scan's columns. */
extern void tally_begin(Tally *tally, const OlapPlan *root, List *attributes);
/* For a job that has ended or is waiting with rows. */
extern void tally_end(const Tally *tally, OlapJob *job, int64 table_rows);
