/*
 * What the files of this folder share.
 *
 * They work on *prepared* trees (see prepare.c), in which input i is a Var of attribute i + 1, and
 * whatever could be computed without a row is a Const.
 */
#pragma once

#include "nodes/nodeFuncs.h"
#include "nodes/primnodes.h"

#include "expression/nodes.h"
#include "expression/translate.h"

struct OlapTranslator
{
	MemoryContext memory;
	ExprContext *parameters;
	bool has_rows;
	ExprContext *econtext; /* our own, made at first need */
	List *host_functions;
	const struct TermColumn *searched; /* the inputs, while a scan's filters are translated */
};

/* A call of a built-in function or operator. */
typedef struct Builtin
{
	Oid function; /* InvalidOid if the node is no such call */
	Oid opno;
	Oid collation;
	List *args;
} Builtin;

/* prepare.c */
extern Node *prepare_expression(OlapTranslator *translator, Expr *expr, bool is_filter);
extern ExprContext *translator_econtext(OlapTranslator *translator);

/* recognize.c */
extern Builtin builtin_call(Node *node);
extern OlapType engine_type_of(Node *node);
extern bool is_integer_type(OlapType type);
extern bool is_float_type(OlapType type);
extern bool is_time_type(OlapType type);
/* False unless the node is a Const that is not NULL. */
extern bool constant_datum(Node *node, Datum *datum);
/* True if PostgreSQL evaluates all of the node's arguments whenever it evaluates the node. */
extern bool evaluates_all_arguments(Node *node);
extern bool comparison_of(Oid opno, OlapComparison *comparison);

/* build.c */
extern OlapExpr *build_node(OlapExprKind kind, OlapType type, List *args);
extern OlapExpr *build_constant(OlapType type, OlapValue value);
extern OlapExpr *build_integer(OlapType type, int64 integer);
extern OlapExpr *build_text(const char *data, size_t size);
extern OlapExpr *build_comparison(OlapComparison comparison, OlapExpr *left, OlapExpr *right);
extern OlapExpr *build_not(OlapExpr *arg);
extern OlapExpr *build_and(OlapExpr *left, OlapExpr *right);
/* A boolean, as a scan recognises it. */
extern OlapExpr *as_condition(OlapExpr *expr);

/* translate.c */
extern OlapExpr *translate_node(OlapTranslator *translator, Node *node);
extern List *translate_nodes(OlapTranslator *translator, List *nodes);
/* NULL, with nothing below it translated, if the node itself needs a plain host call. */
extern OlapExpr *translate_natively(OlapTranslator *translator, Node *node);
/* An OLAP_EXPR_FUNCTION for `node`, of `args`, which are parts of it. */
extern OlapExpr *translate_as_function(OlapTranslator *translator, Node *node,
									   OlapFunction function, List *args);

/* Each of these is translate_natively() for one family of nodes. */
extern OlapExpr *translate_comparison(OlapTranslator *translator, OpExpr *op);
extern OlapExpr *translate_array_comparison(OlapTranslator *translator, ScalarArrayOpExpr *op);
extern OlapExpr *translate_pairwise(OlapTranslator *translator, OlapExprKind kind, OpExpr *op);
extern OlapExpr *translate_number_function(OlapTranslator *translator, Node *node, Builtin call);
extern OlapExpr *translate_text_function(OlapTranslator *translator, Node *node, Builtin call);
extern OlapExpr *translate_time_function(OlapTranslator *translator, Node *node, Builtin call);
extern OlapExpr *translate_time_call(OlapTranslator *translator, Node *node);
