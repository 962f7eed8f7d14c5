/* What the catalogs say of an olap table, cached in each backend. */
#pragma once

#include "utils/relcache.h"

#include "engine/olap_engine.h"
#include "store/hidden_columns.h"
#include "terms/column.h"

typedef struct TableColumn
{
	AttrNumber attnum;
	Oid type;
	List *options; /* of DefElem: see option_find() */
	TermColumn terms;
} TableColumn;

/* Positions in engine.columns, or -1. */
typedef struct PrimaryKey
{
	const int *columns; /* ascending */
	int column_count;
	int version_column;
	int delete_column;
} PrimaryKey;

typedef struct Table
{
	Oid relid;
	Oid schema;
	Oid owner;
	uint64 storage_id;
	OlapTable engine;             /* every column that is not dropped, in attribute order */
	const TableColumn *columns;   /* beside engine.columns */
	OlapTable stored;             /* for writing and merging: those, and then the hidden ones */
	int hidden[HIDDEN_COLUMNS];   /* positions in stored.columns, or -1 */
	const PrimaryKey *key;        /* NULL without a primary_key */
	List *options;                /* of DefElem: see option_find() */
	int64 seal_after;             /* microseconds */
	int64 flush_interval;         /* microseconds */
	struct StarTrees *star_trees; /* private to star/; NULL without the option */
	/* Serves OLAP_REQUEST_EVALUATE, given star_trees, for a job that seals segments. */
	void (*serve_evaluate)(void *star_trees, void *request);
	struct TableState *state; /* private to store/ */
} Table;

/* Called when a segment is added to the table, and after DDL on it or its stores. */
extern void (*table_changed_hook)(Oid relid);
extern void table_announce_change(Oid relid);

/* Completes a new description with its star-trees, in the description's memory. */
extern void (*table_describe_hook)(Table *table, TupleDesc attributes);

extern void table_cache_init(void);

/* False for any other relation, or one that is gone. Takes no lock. */
extern bool table_is_olap(Oid relid);
extern bool server_is_olap(Oid server);

/* The OIDs of this database's olap tables. Takes no lock. */
extern List *table_list_all(void);

/*
 * For an olap table that the caller has locked. The result never changes, and stays valid until
 * the current memory context is reset or deleted.
 */
extern const Table *table_describe(Relation relation);

/* Any relation's columns, as an olap table without options would have them. It has no stores. */
extern const Table *table_imagine(Relation relation);

/* The position in engine.columns, or -1. */
extern int table_column_position(const Table *table, AttrNumber attnum);

/* Sets the attributes that are not NULL in `row`, which has a value for each of engine.columns. */
extern void table_decode_row(const Table *table, const OlapValue *row, Datum *values, bool *nulls);

/*
 * The table with only these columns, in this order, for reading. It keeps the time column and the
 * leading sort columns if they are among them. Borrows from `table`.
 */
extern OlapTable *table_with_columns(const Table *table, const AttrNumber *attnums, int count);
