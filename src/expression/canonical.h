/*
 * Canonical forms: stand-ins that the engine can compare, for values whose equality or order is not
 * that of their bytes. Two values are equal just when their forms are.
 *
 *   type      form                                   keeps the order
 *   jsonb     bytea: its tokens, numbers normalised  no
 *   interval  uuid: its span                         yes
 *   char(n)   text: without trailing spaces          yes, in the same collation
 *   an enum   integer: its label's position          yes
 */
#pragma once

#include "postgres.h"

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

typedef struct CanonicalForm CanonicalForm;

/* Big-endian and without a sign, so that memcmp() orders spans. */
typedef struct IntervalSpan
{
	uint64 days;
	uint64 microseconds;
} IntervalSpan;

/* The type of the form, or InvalidOid if `type` has none. */
extern Oid canonical_type(Oid type);

/* True if the type has a form that is equal, or ordered, as its values are in that collation. */
extern bool canonical_keeps_equality(Oid type, Oid collation);
extern bool canonical_keeps_order(Oid type, Oid collation);

/* For a type that has a form. */
extern CanonicalForm *canonical_form_create(Oid type);
extern Datum canonical_datum(const CanonicalForm *form, Datum value);

/* Safe on any thread. */
extern IntervalSpan interval_span(const Interval *interval);

/* A list of OIDs. */
extern List *enum_values_in_order(Oid type);
