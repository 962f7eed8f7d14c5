#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_relation.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "bridge/virtual_columns.h"
#include "ddl/added_column.h"
#include "ddl/catalog.h"
#include "ddl/key_rules.h"
#include "ddl/retype.h"
#include "ddl/retype_rows.h"
#include "store/batch_ranges.h"
#include "store/lifecycle.h"
#include "store/options.h"

typedef struct Conversion
{
	AttrNumber attnum;
	Oid type;
	Expr *value; /* of the old row */
} Conversion;

struct ConvertedRows
{
	SavedRows *rows;
	BatchRanges batch_ranges;
};

/* NULL for a command of another kind. */
static ColumnDef *
new_definition(const AlterTableCmd *command)
{
	return command->subtype == AT_AlterColumnType ? castNode(ColumnDef, command->def) : NULL;
}

static Node *
parse_using(ParseState *parser, Oid relid, Node *expression)
{
	Relation relation = relation_open(relid, NoLock);

	addNSItemToQuery(
		parser, addRangeTableEntryForRelation(parser, relation, AccessShareLock, NULL, false, true),
		false, true, true);

	Node *parsed = expand_virtual_columns(
		transformExpr(parser, copyObject(expression), EXPR_KIND_ALTER_COL_TRANSFORM), relation);
	Bitmapset *used = NULL;

	relation_close(relation, NoLock);
	pull_varattnos(parsed, 1, &used);
	if (bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber, used))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot use \"ctid\" of an olap table in USING")));
	return parsed;
}

static Conversion *
plan_conversion(Form_pg_attribute old, const ColumnDef *column, const char *query_text)
{
	ParseState *parser = make_parsestate(NULL);
	Conversion *conversion = palloc(sizeof(Conversion));
	bool has_using = column->raw_default != NULL;
	int32 typmod;

	parser->p_sourcetext = query_text;
	conversion->attnum = old->attnum;
	typenameTypeIdAndMod(parser, column->typeName, &conversion->type, &typmod);
	if (column_is_virtual(old->attrelid, old->attnum))
	{
		conversion->value = (Expr *) makeNullConst(conversion->type, typmod, InvalidOid);
		return conversion;
	}

	Node *value = has_using ? parse_using(parser, old->attrelid, column->raw_default)
							: (Node *) makeVar(1, old->attnum, old->atttypid, old->atttypmod,
											   old->attcollation, 0);

	value = coerce_to_target_type(parser, value, exprType(value), conversion->type, typmod,
								  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	if (value == NULL)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("%scolumn \"%s\" cannot be cast automatically to type %s",
							   has_using ? "result of USING clause for " : "",
							   NameStr(old->attname), format_type_be(conversion->type)),
						errhint("Write the cast in a USING clause.")));
	assign_expr_collations(parser, value);
	conversion->value = expression_planner((Expr *) value);
	return conversion;
}

static bool
keeps_bytes(const Conversion *conversion, Form_pg_attribute old)
{
	const Expr *value = conversion->value;

	while (IsA(value, RelabelType))
		value = ((const RelabelType *) value)->arg;
	if (!IsA(value, Var) || ((const Var *) value)->varattno != old->attnum)
		return false;
	return getBaseType(old->atttypid) == getBaseType(conversion->type) ||
		   (codec_engine_type(old->atttypid) == OLAP_TEXT &&
			codec_engine_type(conversion->type) == OLAP_TEXT);
}

/* A star-tree or a key index holds what was computed under the old collation. */
static bool
outdates_indexes(const Table *table, Form_pg_attribute old, ColumnDef *column, Oid type)
{
	return (table->star_trees != NULL || key_has_column(table, old->attnum)) &&
		   GetColumnDefCollation(NULL, column, type) != old->attcollation;
}

void
retype_prepare(TableBefore *before, const char *query_text)
{
	Oid relid = before->table->relid;
	ListCell *cell;

	foreach(cell, before->commands)
	{
		const AlterTableCmd *command = lfirst(cell);
		ColumnDef *column = new_definition(command);
		AttrNumber attnum = column != NULL ? get_attnum(relid, command->name) : InvalidAttrNumber;

		/* PostgreSQL reports an unknown or a system column. */
		if (attnum <= 0)
			continue;

		Form_pg_attribute old = TupleDescAttr(before->attributes, attnum - 1);
		Conversion *conversion = plan_conversion(old, column, query_text);

		before->conversions = lappend(before->conversions, conversion);
		if (keeps_bytes(conversion, old) &&
			!outdates_indexes(before->table, old, column, conversion->type))
			continue;
		before->rewritten = list_append_unique_int(before->rewritten, attnum);
		set_column_option(relid, attnum, OPTION_COLUMN_ID, NULL);
	}
}

static void
check_using(Oid target, const Table *table, const char *name)
{
	if (target != table->relid || find_inheritance_children(target, NoLock) != NIL)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot apply USING to olap table \"%s\" together with other tables",
							   table->engine.name),
						errhint("Detach the tables from their parent, change each, and attach them "
								"again.")));

	AttrNumber attnum = get_attnum(target, name);

	if (attnum > 0 && get_attgenerated(target, attnum) != '\0')
		ereport(ERROR, (errcode(ERRCODE_INVALID_COLUMN_DEFINITION),
						errmsg("cannot specify USING when altering type of generated column \"%s\"",
							   name)));
}

List *
retype_hide_using(List *commands, Oid target, const Table *table)
{
	List *copies = copyObject(commands);
	bool has_using = false;
	ListCell *cell;

	foreach(cell, copies)
	{
		const AlterTableCmd *command = lfirst(cell);
		ColumnDef *column = new_definition(command);

		if (column == NULL || column->raw_default == NULL)
			continue;
		check_using(target, table, command->name);
		column->raw_default = NULL;
		has_using = true;
	}
	return has_using ? copies : NIL;
}

/* An event trigger may have given a column's name to another since retype_prepare(). */
static void
check_result_types(const TableBefore *before)
{
	Oid relid = before->table->relid;

	for (int i = 0; i < before->table->engine.column_count; i++)
	{
		const TableColumn *column = &before->table->columns[i];
		Oid type = get_atttype(relid, column->attnum);
		Oid expected = column->type;
		ListCell *cell;

		foreach(cell, before->conversions)
		{
			const Conversion *conversion = lfirst(cell);

			if (conversion->attnum == column->attnum)
				expected = conversion->type;
		}
		if (type != expected && (OidIsValid(type) || expected != column->type))
			ereport(ERROR,
					(errcode(ERRCODE_OBJECT_IN_USE),
					 errmsg("column \"%s\" of olap table \"%s\" changed while it was converted",
							before->table->engine.columns[i].name, before->table->engine.name)));
	}
}

static bool
is_in_tombstones(const Table *table, AttrNumber attnum)
{
	return key_has_column(table, attnum) ||
		   (table->key != NULL && table->key->version_column >= 0 &&
			table->columns[table->key->version_column].attnum == attnum);
}

/*
 * Gives the new row of an old one, in which added and dropped columns are NULL. So are those that a
 * tombstone lacks, as their conversions need not accept a NULL.
 */
static ProjectionInfo *
build_projection(const TableBefore *before, TupleDesc after, EState *executor, bool of_tombstone)
{
	List *targets = NIL;
	ListCell *cell;

	for (int i = 0; i < after->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(after, i);
		Expr *value = i >= before->attributes->natts || attribute->attisdropped
						  ? (Expr *) makeNullConst(INT4OID, -1, InvalidOid)
						  : (Expr *) makeVar(1, attribute->attnum, attribute->atttypid,
											 attribute->atttypmod, attribute->attcollation, 0);

		targets = lappend(targets, makeTargetEntry(value, attribute->attnum, NULL, false));
	}
	foreach(cell, before->conversions)
	{
		const Conversion *conversion = lfirst(cell);

		list_nth_node(TargetEntry, targets, conversion->attnum - 1)->expr =
			of_tombstone && !is_in_tombstones(before->table, conversion->attnum)
				? (Expr *) makeNullConst(conversion->type, -1, InvalidOid)
				: conversion->value;
	}
	return ExecBuildProjectionInfo(targets, GetPerTupleExprContext(executor),
								   ExecInitExtraTupleSlot(executor, after, &TTSOpsVirtual), NULL,
								   NULL);
}

/* Without them, a stream would add late rows to a range that a batch has replaced. */
static BatchRanges
batch_ranges_to_keep(const TableBefore *before, const Table *after)
{
	const Table *table = before->table;
	BatchRanges ranges = batch_ranges_read(table);

	if (ranges.count == 0 || after->engine.time_column < 0)
		return (BatchRanges){0};

	AttrNumber attnum = table->columns[table->engine.time_column].attnum;

	if (attnum != after->columns[after->engine.time_column].attnum)
		return (BatchRanges){0};
	if (list_member_int(before->rewritten, attnum))
		ereport(
			ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot convert the time column of olap table \"%s\"", table->engine.name),
			 errdetail("The ranges that olap.replace_range has replaced are in its present type."),
			 errhint("To forget them, drop the option \"time_column\" in the same statement.")));
	return ranges;
}

/* A tombstone lacks the columns that its key or version would be computed from. */
static void
refuse_recomputed_keys(const TableBefore *before)
{
	const Table *table = before->table;

	for (int i = 0; i < table->engine.column_count; i++)
	{
		const char *name = table->engine.columns[i].name;

		if (is_in_tombstones(table, table->columns[i].attnum) &&
			sets_expression(before->commands, name))
			ereport(
				ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot change the expression of column \"%s\", which is a key or version "
						"of olap table \"%s\"",
						name, table->engine.name),
				 errhint("Drop the option \"primary_key\" first, and add it again afterwards.")));
	}
}

ConvertedRows *
retype_read(const TableBefore *before)
{
	if (before->conversions != NIL)
		check_result_types(before);
	if (before->rewritten == NIL && before->computed == NIL)
		return NULL;
	refuse_recomputed_keys(before);

	Relation relation = relation_open(before->table->relid, NoLock);
	ConvertedRows *converted = palloc(sizeof(ConvertedRows));

	converted->batch_ranges = batch_ranges_to_keep(before, table_describe(relation));

	EState *executor = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);
	TupleDesc after = CreateTupleDescCopy(RelationGetDescr(relation));

	converted->rows = saved_rows_read(before->table, before->attributes,
									  build_projection(before, after, executor, false),
									  build_projection(before, after, executor, true), caller);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(executor);
	relation_close(relation, NoLock);
	return converted;
}

/* Each column from `first` on has its value in old rows; the others are NULL. */
static TupleTableSlot *
added_values(const Table *table, TupleDesc attributes, int first)
{
	TupleTableSlot *added = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual);
	OlapValue *row = palloc0(table->engine.column_count * sizeof(OlapValue));

	for (int i = 0; i < table->engine.column_count; i++)
	{
		if (table->columns[i].attnum > first)
			row[i] = table->engine.columns[i].missing;
	}
	ExecStoreAllNullTuple(added);
	table_decode_row(table, row, added->tts_values, added->tts_isnull);
	return added;
}

void
retype_write(const TableBefore *before, ConvertedRows *converted)
{
	Relation relation = relation_open(before->table->relid, NoLock);
	const Table *table = table_describe(relation);
	int old_count = before->attributes->natts;
	TupleTableSlot *row = added_values(table, RelationGetDescr(relation), old_count);

	/* Removing the segments instead would leave them to older snapshots, with the old type. */
	stores_truncate(table);
	CommandCounterIncrement();
	for (int i = 0; i < converted->batch_ranges.count; i++)
		batch_ranges_add(table, converted->batch_ranges.ranges[i]);

	AddedValues *computed = added_values_begin(before);

	saved_rows_write(converted->rows, relation, row, old_count, computed);
	added_values_end(computed);
	ExecDropSingleTupleTableSlot(row);
	relation_close(relation, NoLock);
}
