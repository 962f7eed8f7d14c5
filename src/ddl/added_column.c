#include "postgres.h"

#include "access/relation.h"
#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "bridge/codec.h"
#include "bridge/virtual_columns.h"
#include "ddl/added_column.h"
#include "ddl/catalog.h"
#include "ddl/definition.h"
#include "ddl/validation.h"
#include "store/options.h"

struct AddedValues
{
	EState *executor;
	List *targets;
	List *states; /* beside `targets` */
};

/* The DEFAULT that was written in the column's ADD COLUMN, or NULL. */
static Node *
written_default(List *commands, const char *name)
{
	ListCell *command_cell;
	ListCell *cell;

	foreach(command_cell, commands)
	{
		AlterTableCmd *command = lfirst_node(AlterTableCmd, command_cell);
		ColumnDef *column = command->subtype == AT_AddColumn ? (ColumnDef *) command->def : NULL;

		if (column == NULL || strcmp(column->colname, name) != 0)
			continue;
		foreach(cell, column->constraints)
		{
			if (lfirst_node(Constraint, cell)->contype == CONSTR_DEFAULT)
				return lfirst_node(Constraint, cell)->raw_expr;
		}
	}
	return NULL;
}

static bool
alters_column(List *commands, AlterTableType type, const char *name)
{
	ListCell *cell;

	foreach(cell, commands)
	{
		AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		if (command->subtype == type && strcmp(command->name, name) == 0)
			return true;
	}
	return false;
}

bool
sets_expression(List *commands, const char *name)
{
#if PG_VERSION_NUM >= 170000
	return alters_column(commands, AT_SetExpression, name);
#else
	return false;
#endif
}

static Node *
default_of_type(Form_pg_attribute attribute)
{
	Node *value = get_typdefault(attribute->atttypid);

	return value == NULL ? NULL
						 : coerce_to_target_type(NULL, value, exprType(value), attribute->atttypid,
												 attribute->atttypmod, COERCION_ASSIGNMENT,
												 COERCE_IMPLICIT_CAST, -1);
}

/* Old rows get the default that the column was added with, though the statement sets another. */
static Node *
initial_default(Relation relation, Form_pg_attribute attribute, List *commands)
{
	const char *name = NameStr(attribute->attname);

	if (!alters_column(commands, AT_ColumnDefault, name))
		return build_column_default(relation, attribute->attnum);

	Node *written = written_default(commands, name);

	if (written == NULL)
		return default_of_type(attribute);
	return cookDefault(make_parsestate(NULL), copyObject(written), attribute->atttypid,
					   attribute->atttypmod, name, '\0');
}

/* NULL if the value is. */
static char *
format_value(Expr *expression, Oid type)
{
	EState *executor = CreateExecutorState();
	bool isnull;
	Datum datum;
	Codec codec;
	OlapValue value;

	datum = ExecEvalExpr(ExecPrepareExpr(expression, executor), GetPerTupleExprContext(executor),
						 &isnull);
	if (get_typtype(type) == TYPTYPE_DOMAIN)
		domain_check(datum, isnull, type, NULL, NULL);
	codec_init(&codec, type);
	codec_encode(&codec, datum, isnull, &value);

	char *formatted = isnull ? NULL : option_format_missing(&value);

	FreeExecutorState(executor);
	return formatted;
}

/* For each column that is added, or is stored and has a new expression, what its old rows get. */
static List *
list_initial_values(const TableBefore *before)
{
	Relation relation = relation_open(before->table->relid, NoLock);
	TupleDesc attributes = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	List *targets = NIL;

	for (int i = 0; i < attributes->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(attributes, i);

		if (attribute->attisdropped ||
			(i < before->attributes->natts &&
			 !(attribute->attgenerated == ATTRIBUTE_GENERATED_STORED &&
			   sets_expression(before->commands, NameStr(attribute->attname)))))
			continue;

		Node *value = column_is_virtual(attribute->attrelid, attribute->attnum)
						  ? NULL
						  : initial_default(relation, attribute, before->commands);

		if (value == NULL)
			value = (Node *) makeNullConst(attribute->atttypid, -1, attribute->attcollation);
		targets = lappend(targets, makeTargetEntry((Expr *) value, attribute->attnum, NULL, false));
	}
	relation_close(relation, NoLock);
	return targets;
}

/* A domain need not admit the value if there is no row; but an older snapshot may see some. */
static bool
needs_rewrite(const Table *table, const TargetEntry *target)
{
	return contain_volatile_functions((Node *) expression_planner(copyObject(target->expr))) ||
		   (DomainHasConstraints(get_atttype(table->relid, target->resno)) &&
			!table_has_rows(table));
}

void
added_columns_plan(TableBefore *before)
{
	List *generated = NIL;
	ListCell *cell;

	foreach(cell, list_initial_values(before))
	{
		TargetEntry *target = lfirst(cell);

		if (get_attgenerated(before->table->relid, target->resno) == ATTRIBUTE_GENERATED_STORED)
			generated = lappend(generated, target);
		else if (needs_rewrite(before->table, target))
			before->computed = lappend(before->computed, target);
		else
			before->constant = lappend(before->constant, target);
	}
	/* Last, as they may use the others. */
	before->computed = list_concat(before->computed, generated);
}

void
added_columns_complete(const TableBefore *before)
{
	Oid relid = before->table->relid;
	List *attnums = NIL;
	List *values = NIL;
	ListCell *cell;

	foreach(cell, before->constant)
	{
		const TargetEntry *target = lfirst(cell);

		attnums = lappend_int(attnums, target->resno);
		values = lappend(values, format_value(target->expr, get_atttype(relid, target->resno)));
	}

	List *all = list_copy(attnums);

	foreach(cell, before->computed)
		all = lappend_int(all, lfirst_node(TargetEntry, cell)->resno);
	if (all == NIL)
		return;
	list_sort(all, list_int_cmp);
	definition_number_columns(relid, all);
	set_column_options(relid, attnums, OPTION_MISSING, values);
}

AddedValues *
added_values_begin(const TableBefore *before)
{
	AddedValues *values = palloc(sizeof(AddedValues));
	ListCell *cell;

	*values = (AddedValues){CreateExecutorState(), before->computed};
	foreach(cell, values->targets)
		values->states =
			lappend(values->states,
					ExecPrepareExpr(lfirst_node(TargetEntry, cell)->expr, values->executor));
	return values;
}

void
added_values_fill(AddedValues *values, TupleTableSlot *row)
{
	ExprContext *context = GetPerTupleExprContext(values->executor);
	ListCell *target;
	ListCell *state;

	ResetExprContext(context);
	context->ecxt_scantuple = row;
	forboth(target, values->targets, state, values->states)
	{
		int place = lfirst_node(TargetEntry, target)->resno - 1;

		row->tts_values[place] =
			ExecEvalExprSwitchContext(lfirst(state), context, &row->tts_isnull[place]);
	}
}

void
added_values_end(AddedValues *values)
{
	FreeExecutorState(values->executor);
}
