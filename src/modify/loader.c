/*
 * An error can only be caught by rolling back a subtransaction. The writer's buffer is plain
 * memory, which that leaves alone, so one subtransaction serves all rows up to the next bad one.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "bridge/subtransaction.h"
#include "bridge/virtual_columns.h"
#include "modify/loader.h"

struct Loader
{
	Relation relation;
	Writer *writer;
	MemoryContext attempt_memory;
	const RowSource *source; /* this and the next two: of the running loader_insert() */
	size_t row_count;
	size_t next_row;
	bool reading; /* the source is converting that row */
};

/* Made anew in each subtransaction: an error may leave an expression's state half built. */
typedef struct Attempt
{
	EState *executor;
	ResultRelInfo *target;
	TupleTableSlot *slot;
	ExprState **defaults; /* by attribute, each prepared when it is first needed */
	bool *given;
} Attempt;

Loader *
loader_begin(Relation relation)
{
	Loader *loader = palloc0(sizeof(Loader));

	loader->relation = relation;
	loader->writer = writer_create(relation, GetCurrentCommandId(true));
	loader->attempt_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap loader", ALLOCSET_DEFAULT_SIZES);
	return loader;
}

static Attempt
begin_attempt(Relation relation)
{
	TupleDesc attributes = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	Attempt attempt = {
		.executor = CreateExecutorState(),
		.target = makeNode(ResultRelInfo),
		.slot = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual),
		.defaults = palloc0(attributes->natts * sizeof(ExprState *)),
		.given = palloc(attributes->natts * sizeof(bool)),
	};

	InitResultRelInfo(attempt.target, relation, 0, NULL, 0);
	return attempt;
}

static ExprState *
prepare_default(Relation relation, Form_pg_attribute attribute, EState *executor)
{
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);
	Node *expression = build_column_default(relation, attribute->attnum);

	/* A domain may forbid NULL. */
	if (expression == NULL)
	{
		Oid base = getBaseType(attribute->atttypid);

		expression = coerce_to_domain((Node *) makeNullConst(base, -1, attribute->attcollation),
									  base, -1, attribute->atttypid, COERCION_IMPLICIT,
									  COERCE_IMPLICIT_CAST, -1, false);
	}
	MemoryContextSwitchTo(caller);
	return ExecPrepareExpr((Expr *) expression, executor);
}

static void
fill_defaults(Attempt *attempt)
{
	TupleTableSlot *slot = attempt->slot;

	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		if (attempt->given[i])
			continue;

		Form_pg_attribute attribute = TupleDescAttr(slot->tts_tupleDescriptor, i);

		slot->tts_isnull[i] = true;
		if (attribute->attisdropped || attribute->attgenerated != '\0')
			continue;
		if (attempt->defaults[i] == NULL)
			attempt->defaults[i] =
				prepare_default(attempt->target->ri_RelationDesc, attribute, attempt->executor);
		slot->tts_values[i] = ExecEvalExpr(
			attempt->defaults[i], GetPerTupleExprContext(attempt->executor), &slot->tts_isnull[i]);
	}
}

static void
insert_row(Loader *loader, const RowSource *source, Attempt *attempt)
{
	const TupleConstr *constraints = RelationGetDescr(loader->relation)->constr;
	TupleTableSlot *slot = attempt->slot;

	ExecClearTuple(slot);
	memset(attempt->given, 0, slot->tts_tupleDescriptor->natts * sizeof(bool));
	loader->reading = true;

	bool is_row = source->read(source->state, loader->next_row, slot->tts_values, slot->tts_isnull,
							   attempt->given);

	loader->reading = false;
	if (!is_row)
		return;
	fill_defaults(attempt);
	ExecStoreVirtualTuple(slot);
	slot->tts_tableOid = RelationGetRelid(loader->relation);

	if (constraints != NULL && constraints->has_generated_stored)
		ExecComputeStoredGenerated(attempt->target, attempt->executor, slot, CMD_INSERT);
	if (constraints != NULL && !writer_is_deletion(loader->writer, slot))
		ExecConstraints(attempt->target, slot, attempt->executor);
	if (loader->relation->rd_rel->relispartition)
		ExecPartitionCheck(attempt->target, slot, attempt->executor, true);
	if (source->admit(source->state, loader->next_row, slot))
		writer_append(loader->writer, slot);
}

static void
insert_while_there_is_room(void *state)
{
	Loader *loader = state;
	Attempt attempt = begin_attempt(loader->relation);
	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(attempt.executor));

	do
	{
		CHECK_FOR_INTERRUPTS();
		insert_row(loader, loader->source, &attempt);
		ResetPerTupleExprContext(attempt.executor);
	} while (++loader->next_row < loader->row_count && !writer_needs_room(loader->writer));
	MemoryContextSwitchTo(caller);
	FreeExecutorState(attempt.executor);
}

/* Whether the same row would fail again, while others might pass. */
static bool
is_fault_of_row(const Loader *loader, const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		/* Input functions raise these too. With a query, it is a function's own SQL that is wrong.
		 */
		case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
			return error->sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE &&
				   error->internalquery == NULL;
		case ERRCODE_INVALID_SCHEMA_NAME:
			return error->internalquery == NULL;
		/* Some input functions refuse a value with no code of their own. */
		case ERRCODE_INTERNAL_ERROR:
			return loader->reading && error->sqlerrcode == ERRCODE_INTERNAL_ERROR;
		case ERRCODE_CONNECTION_EXCEPTION:
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
			return false;
		default:
			return true;
	}
}

/* Returns the error of the row at `next_row`, or NULL. */
static ErrorData *
attempt_rows(Loader *loader)
{
	loader->reading = false;
	MemoryContextReset(loader->attempt_memory);

	MemoryContext caller = MemoryContextSwitchTo(loader->attempt_memory);
	ErrorData *error = try_in_subtransaction(insert_while_there_is_room, loader);

	MemoryContextSwitchTo(caller);
	return error;
}

void
loader_insert(Loader *loader, const RowSource *source, size_t count)
{
	loader->source = source;
	loader->row_count = count;
	loader->next_row = 0;
	while (loader->next_row < count)
	{
		ErrorData *error = attempt_rows(loader);

		if (error != NULL && !is_fault_of_row(loader, error))
			ReThrowError(error);
		if (error != NULL)
			source->reject(source->state, loader->next_row++, error);
		writer_make_room(loader->writer);
	}
}

bool
loader_is_plain(const Loader *loader)
{
	const TupleConstr *constraints = RelationGetDescr(loader->relation)->constr;

	return !loader->relation->rd_rel->relispartition &&
		   !has_virtual_columns(RelationGetRelid(loader->relation)) &&
		   (constraints == NULL ||
			(constraints->num_check == 0 && !constraints->has_generated_stored));
}

Writer *
loader_writer(const Loader *loader)
{
	return loader->writer;
}

void
loader_finish(Loader *loader)
{
	writer_finish(loader->writer);
	MemoryContextDelete(loader->attempt_memory);
	pfree(loader);
}
