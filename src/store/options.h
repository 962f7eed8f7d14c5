/* Reading the values of options. Each parser raises an error that names the option. */
#pragma once

#include "fmgr.h"
#include "nodes/parsenodes.h"

#include "engine/olap_engine.h"

/* Options that the extension sets itself, and that dumps carry. */
#define OPTION_STORAGE_ID "storage_id"
#define OPTION_LAST_COLUMN_ID "last_column_id"
#define OPTION_COLUMN_ID "id"
#define OPTION_MISSING "missing"

/* From a list of DefElem; NULL if it is absent. */
extern const char *option_find(List *options, const char *name);

/* The position in the NULL-terminated `choices`, ignoring case and surrounding space. */
extern int option_parse_choice(const char *name, const char *value, const char *const *choices);
/* The same, but -1 for any other value. */
extern int option_find_choice(const char *value, const char *const *choices);
extern char *option_trim(const char *value);
/* Calls a function such as a type's input function on the value. */
extern Datum option_parse_with(const char *name, PGFunction parser, Datum value);
extern int64 option_parse_count(const char *name, const char *value, int64 min, int64 max);
/* Microseconds. The unit is required. */
extern int64 option_parse_duration(const char *name, const char *value);
/* Column names as SQL spells them, separated by commas; a list of C strings. */
extern List *option_parse_names(const char *name, const char *value);

extern uint64 option_parse_storage_id(const char *value);
extern int64 option_parse_segment_size(const char *value);
extern int64 option_parse_segment_rows(const char *value);
extern uint32 option_parse_partitions(const char *value);
extern OlapEncoding option_parse_encoding(const char *value);
extern uint32 option_parse_indexes(const char *value);
/* A name, after its schema if it has one. */
extern List *option_parse_text_config(const char *value);
extern OlapValue option_parse_missing(const char *value);
extern char *option_format_missing(const OlapValue *value);

/* By OlapEncoding, and by the bit number of an OlapIndexKind. */
extern const char *const encoding_names[];
extern const char *const index_names[];
/* To users, the index of an array's elements is an inverted one. */
extern uint32 indexes_as_named(uint32 indexes);

extern void option_refuse_type(const char *option, const char *column, Oid type, const char *hint);

/* Within ereport(): hints at the choice nearest to `wrong`, or lists them all. */
extern int errhint_nearest(const char *wrong, const char *const *choices);
/* Within ereport(): the SQLSTATE and the message for a wrong value. */
extern int errmsg_invalid_option(const char *name, const char *value);
