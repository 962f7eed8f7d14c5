/* Recognising PostgreSQL's functions of timestamps, where their other arguments are constants. */
#pragma once

#include "expression/translator.h"
#include "expression/zone.h"

/* A function that has one value from phase + n * width up to the next such time. */
typedef struct Bucket
{
	Node *time;
	const pg_tz *zone; /* if set, that holds in its local time, and while its offset stays */
	int64 width;
	int64 phase;
	bool gives_start; /* the value is the first time of the bucket */
	int64 span;       /* if not 0, the value is a date or time less than this before the argument */
	bool near_epoch;  /* it all holds only near 1970, where fractions of seconds are not rounded */
} Bucket;

typedef enum ShiftKind
{
	SHIFT_BY_INTERVAL,
	SHIFT_TO_LOCAL,
	SHIFT_FROM_LOCAL,
} ShiftKind;

/* A function that moves a time. */
typedef struct Shift
{
	ShiftKind kind;
	Node *time;
	const pg_tz *zone; /* NULL for an interval that no zone bears on */
	bool has_months;
	int64 amount; /* of an interval, without its months, and with days of 24 hours */
	int64 reach;  /* no time moves farther */
} Shift;

extern bool recognize_bucket(Node *node, Bucket *bucket);
extern bool recognize_shift(Node *node, Shift *shift);
/* The zone in which functions take the time apart, if any. */
extern const pg_tz *zone_of(Node *time);
/* The argument of extract(epoch FROM ...) or date_part('epoch', ...), or NULL. */
extern Node *epoch_argument(Node *node);
/* True if it adds just its amount to every finite time. */
extern bool shift_is_fixed(const Shift *shift);
/* The DTK_ unit of extract() or date_part(), whose argument goes to *arg; else -1. */
extern int extracted_unit(Node *node, Node **arg);
/* The divisor of a numeric or float8 division, if it is a whole constant up to 30 million; else 0.
 */
extern int64 whole_divisor(Builtin division);
