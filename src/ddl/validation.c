#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/virtual_columns.h"
#include "ddl/validation.h"
#include "store/lifecycle.h"
#include "store/row_reader.h"

typedef struct Validator
{
	Relation relation;
	const Validation *wanted;
	EState *executor;
	List *not_null; /* ExprState pointers, beside wanted->not_null */
	List *checks;   /* ExprState pointers, beside wanted->checks */
	ExprState *bound;
	void **domain_caches; /* beside wanted->in_domain */
	Bitmapset *attnums;
} Validator;

/* A restore creates constraints before the stores, and a dump of one table has none. */
static const SegmentList *
stored_segments(const Table *table, Snapshot snapshot)
{
	static const SegmentList none;

	return OidIsValid(store_find(table->schema, table->storage_id, STORE_SEGMENTS))
			   ? segment_list_read(table, snapshot)
			   : &none;
}

bool
table_has_rows(const Table *table)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	bool has_rows = stored_segments(table, snapshot)->row_count > 0;

	UnregisterSnapshot(snapshot);
	return has_rows;
}

static ExprState *
prepare(Validator *validator, List *conditions)
{
	conditions = (List *) expand_virtual_columns((Node *) conditions, validator->relation);
	pull_varattnos((Node *) conditions, 1, &validator->attnums);
	return ExecPrepareCheck(conditions, validator->executor);
}

static Node *
make_not_null_test(Form_pg_attribute attribute)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) makeVar(1, attribute->attnum, attribute->atttypid, attribute->atttypmod,
								 attribute->attcollation, 0);
	test->nulltesttype = IS_NOT_NULL;
	return (Node *) test;
}

static void
prepare_all(Validator *validator)
{
	const Validation *wanted = validator->wanted;
	TupleDesc attributes = RelationGetDescr(validator->relation);
	ListCell *cell;

	foreach(cell, wanted->not_null)
	{
		Node *test = make_not_null_test(TupleDescAttr(attributes, lfirst_int(cell) - 1));

		validator->not_null = lappend(validator->not_null, prepare(validator, list_make1(test)));
	}
	foreach(cell, wanted->in_domain)
		validator->attnums = bms_add_member(validator->attnums,
											lfirst_int(cell) - FirstLowInvalidHeapAttributeNumber);
	foreach(cell, wanted->checks)
	{
		Node *condition = stringToNode(((ConstrCheck *) lfirst(cell))->ccbin);

		validator->checks = lappend(validator->checks, prepare(validator, list_make1(condition)));
	}
	if (wanted->bound)
		validator->bound = prepare(validator, RelationGetPartitionQual(validator->relation));
	validator->domain_caches = palloc0(list_length(wanted->in_domain) * sizeof(void *));
}

static void
check_values(const Validator *validator, ExprContext *context)
{
	TupleTableSlot *row = context->ecxt_scantuple;
	Relation relation = validator->relation;
	ListCell *cell;

	foreach(cell, validator->wanted->not_null)
	{
		int attnum = lfirst_int(cell);

		if (!ExecCheck(list_nth(validator->not_null, foreach_current_index(cell)), context))
			ereport(ERROR,
					(errcode(ERRCODE_NOT_NULL_VIOLATION),
					 errmsg("column \"%s\" of relation \"%s\" contains null values",
							NameStr(TupleDescAttr(RelationGetDescr(relation), attnum - 1)->attname),
							RelationGetRelationName(relation)),
					 errtablecol(relation, attnum)));
	}
	foreach(cell, validator->wanted->in_domain)
	{
		int place = lfirst_int(cell) - 1;

		domain_check(row->tts_values[place], row->tts_isnull[place],
					 TupleDescAttr(RelationGetDescr(relation), place)->atttypid,
					 &validator->domain_caches[foreach_current_index(cell)],
					 validator->executor->es_query_cxt);
	}
}

static void
check_conditions(const Validator *validator, ExprContext *context)
{
	Relation relation = validator->relation;
	ListCell *check;
	ListCell *state;

	forboth(check, validator->wanted->checks, state, validator->checks)
	{
		const char *name = ((ConstrCheck *) lfirst(check))->ccname;

		if (!ExecCheck(lfirst(state), context))
			ereport(ERROR,
					(errcode(ERRCODE_CHECK_VIOLATION),
					 errmsg("check constraint \"%s\" of relation \"%s\" is violated by some row",
							name, RelationGetRelationName(relation)),
					 errtableconstraint(relation, name)));
	}
	if (!ExecCheck(validator->bound, context))
		ereport(ERROR, (errcode(ERRCODE_CHECK_VIOLATION),
						errmsg("partition constraint of relation \"%s\" is violated by some row",
							   RelationGetRelationName(relation)),
						errtable(relation)));
}

static void
check_all_rows(Validator *validator, Snapshot snapshot)
{
	const Table *table = table_describe(validator->relation);
	const SegmentList *list = stored_segments(table, snapshot);

	if (list->count == 0)
		return;
	prepare_all(validator);

	RowReader *reader = row_reader_begin(table, snapshot, list, validator->attnums, NULL);
	ExprContext *context = GetPerTupleExprContext(validator->executor);
	TupleTableSlot *row = ExecInitExtraTupleSlot(
		validator->executor, RelationGetDescr(validator->relation), &TTSOpsVirtual);

	context->ecxt_scantuple = row;
	while (row_reader_next(reader))
	{
		MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

		CHECK_FOR_INTERRUPTS();
		row_reader_fill(reader, row);
		row->tts_tableOid = table->relid;
		check_values(validator, context);
		check_conditions(validator, context);
		MemoryContextSwitchTo(caller);
		ResetExprContext(context);
	}
	row_reader_end(reader);
	ExecResetTupleTable(validator->executor->es_tupleTable, false);
}

void
validate_rows(Oid relid, const Validation *validation)
{
	if (validation->not_null == NIL && validation->in_domain == NIL && validation->checks == NIL &&
		!validation->bound)
		return;

	Validator validator = {.relation = relation_open(relid, AccessShareLock),
						   .wanted = validation,
						   .executor = CreateExecutorState()};
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	MemoryContext caller = MemoryContextSwitchTo(validator.executor->es_query_cxt);

	check_all_rows(&validator, snapshot);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(validator.executor);
	UnregisterSnapshot(snapshot);
	relation_close(validator.relation, NoLock);
}

void
validate_partition(Oid relid)
{
	List *relids = OidIsValid(relid) ? find_all_inheritors(relid, AccessExclusiveLock, NULL) : NIL;
	ListCell *cell;

	foreach(cell, relids)
	{
		if (table_is_olap(lfirst_oid(cell)))
			validate_rows(lfirst_oid(cell), &(Validation){.bound = true});
	}
}
