#include "postgres.h"

#include "access/relation.h"
#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "ddl/added_column.h"
#include "ddl/catalog.h"
#include "ddl/definition.h"
#include "ddl/validation.h"
#include "store/options.h"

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
sets_default(List *commands, const char *name)
{
	ListCell *cell;

	foreach(cell, commands)
	{
		AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		if (command->subtype == AT_ColumnDefault && strcmp(command->name, name) == 0)
			return true;
	}
	return false;
}

/* Old rows get the default that the column was added with, though the statement sets another. */
static Node *
initial_default(Relation relation, Form_pg_attribute attribute, List *commands)
{
	const char *name = NameStr(attribute->attname);

	if (!sets_default(commands, name))
		return build_column_default(relation, attribute->attnum);

	Node *written = written_default(commands, name);

	if (written == NULL)
		return get_typdefault(attribute->atttypid);
	return cookDefault(make_parsestate(NULL), copyObject(written), attribute->atttypid,
					   attribute->atttypmod, name, '\0');
}

/* NULL if the value is. */
static char *
format_value(Node *expression, Oid type)
{
	EState *executor = CreateExecutorState();
	bool isnull = true;
	Datum datum = (Datum) 0;
	Codec codec;
	OlapValue value;

	if (expression != NULL)
		datum = ExecEvalExpr(ExecPrepareExpr((Expr *) expression, executor),
							 GetPerTupleExprContext(executor), &isnull);
	if (get_typtype(type) == TYPTYPE_DOMAIN)
		domain_check(datum, isnull, type, NULL, NULL);
	codec_init(&codec, type);
	codec_encode(&codec, datum, isnull, &value);

	char *formatted = isnull ? NULL : option_format_missing(&value);

	FreeExecutorState(executor);
	return formatted;
}

static char *
value_in_old_rows(Relation relation, AttrNumber attnum, List *commands)
{
	Form_pg_attribute attribute = palloc(ATTRIBUTE_FIXED_PART_SIZE);

	memcpy(attribute, TupleDescAttr(RelationGetDescr(relation), attnum - 1),
		   ATTRIBUTE_FIXED_PART_SIZE);

	Node *expression = initial_default(relation, attribute, commands);

	if (attribute->attgenerated != '\0' ||
		(expression != NULL &&
		 contain_volatile_functions((Node *) expression_planner((Expr *) expression))))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot compute column \"%s\" for each row that olap table \"%s\" has",
						NameStr(attribute->attname), RelationGetRelationName(relation)),
				 errdetail("A generated column or a volatile default needs an empty table."),
				 errhint("Add the column without a default, then use SET DEFAULT for new rows.")));
	return format_value(expression, attribute->atttypid);
}

void
added_columns_complete(Oid relid, List *attnums, List *commands)
{
	ListCell *cell;

	definition_number_columns(relid, attnums);
	if (!table_has_rows(definition_of(relid)))
		return;

	Relation relation = relation_open(relid, NoLock);
	List *values = NIL;

	foreach(cell, attnums)
		values =
			lappend(values, value_in_old_rows(relation, (AttrNumber) lfirst_int(cell), commands));
	relation_close(relation, NoLock);
	set_column_options(relid, attnums, OPTION_MISSING, values);
}
