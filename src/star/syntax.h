/* The text of the option star_tree, as PostgreSQL's grammar reads it. No name is looked up here. */
#pragma once

#include "nodes/parsenodes.h"

#include "engine/olap_engine.h"

#define OPTION_STAR_TREE "star_tree"
#define OPTION_LEAF_ROWS "star_tree_leaf_rows"

typedef struct MeasureSyntax
{
	OlapMeasureKind kind;
	const char *aggregate; /* its name */
	const char *column;
} MeasureSyntax;

typedef struct DimensionSyntax
{
	Node *expression; /* a raw tree that can name nothing outside pg_catalog */
	const char *column;
} DimensionSyntax;

typedef struct TreeSyntax
{
	const char *text;
	bool automatic;
	List *measures;   /* of MeasureSyntax */
	List *dimensions; /* of DimensionSyntax */
	List *references; /* every ColumnRef */
} TreeSyntax;

/* A list of TreeSyntax. Raises an error for anything but the allowed form. */
extern List *star_parse(const char *value);
extern uint32 star_parse_leaf_rows(const char *value);

/* For one of a tree's references. */
extern const char *star_reference_name(const ColumnRef *reference);

/* Raises the error for a wrong definition. */
extern void star_refuse(const char *reason, const char *hint);

/* Makes errors point into `value`, until error_context_stack is set to `context->previous`. */
extern void star_push_error_context(ErrorContextCallback *context, const char *value);
/* Sets a setting until the end of the current GUC nesting level. */
extern void star_fix_setting(const char *name, const char *value);
