#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "bridge/codec.h"
#include "bridge/settings.h"
#include "expression/canonical.h"
#include "expression/host.h"
#include "expression/whole_number.h"
#include "expression/zone.h"

#define RECENT_FUNCTIONS 64
/* Past this many arguments, PostgreSQL computes the rest from the inputs itself. */
#define MAX_COMPUTED_ARGUMENTS 16
/* One answer may be this large, however low olap.query_memory is. */
#define MIN_ANSWER_LIMIT_KB (256 * 1024)

typedef struct HostFunction
{
	const pg_tz *zone; /* if set, nothing else is */
	Node *node;
	List *args;
	bool canonical; /* it gives the canonical form of `node` */

	/* From the first call on. */
	TupleTableSlot *slot; /* the arguments */
	Codec *arg_codecs;
	Codec result_codec;
	CanonicalForm *form;
	ExprState *scalar;
	SetExprState *set;
} HostFunction;

typedef struct Results
{
	OlapValue *values;
	size_t count;
	size_t capacity;
} Results;

typedef struct Arguments
{
	OlapTranslator *translator;
	List *nodes;
	List *translated;
	bool conditional; /* below a node that may leave some of its arguments out */
} Arguments;

static int
add_function(OlapTranslator *translator, HostFunction function)
{
	HostFunction *copy = palloc(sizeof(HostFunction));

	*copy = function;
	translator->host_functions = lappend(translator->host_functions, copy);
	return list_length(translator->host_functions) - 1;
}

int
add_host_function(OlapTranslator *translator, Node *node, List *args)
{
	int count = list_length(translator->host_functions);

	/* With one number, the engine sees that two expressions are the same and computes them once. */
	for (int i = Max(count - RECENT_FUNCTIONS, 0); i < count; i++)
	{
		const HostFunction *known = list_nth(translator->host_functions, i);

		if (!known->canonical && equal(known->node, node) && equal(known->args, args))
			return i;
	}
	return add_function(translator, (HostFunction){.node = node, .args = args});
}

int
add_zone_function(OlapTranslator *translator, const pg_tz *zone)
{
	return add_function(translator, (HostFunction){.zone = zone});
}

static bool collect_argument(Node *node, void *context);

static void
collect_below(Node *node, Arguments *arguments)
{
	bool was_conditional = arguments->conditional;

	arguments->conditional = was_conditional || !evaluates_all_arguments(node);
	expression_tree_walker(node, collect_argument, arguments);
	arguments->conditional = was_conditional;
}

static bool
collect_argument(Node *node, void *context)
{
	Arguments *arguments = context;
	OlapExpr *translated = NULL;

	CHECK_FOR_INTERRUPTS();
	if (!contain_var_clause(node) || list_member(arguments->nodes, node))
		return false;
	if (IsA(node, Var) ||
		(is_value_node(node) && !arguments->conditional &&
		 list_length(arguments->nodes) < MAX_COMPUTED_ARGUMENTS && codec_supports(exprType(node))))
		translated = translate_natively(arguments->translator, node);
	if (translated == NULL)
		collect_below(node, arguments);
	else
	{
		arguments->nodes = lappend(arguments->nodes, node);
		arguments->translated = lappend(arguments->translated, translated);
	}
	return false;
}

OlapExpr *
translate_as_call(OlapTranslator *translator, Node *node)
{
	Arguments arguments = {.translator = translator};

	collect_below(node, &arguments);

	OlapExpr *call = build_node(OLAP_EXPR_CALL, engine_type_of(node), arguments.translated);

	call->index = add_host_function(translator, node, arguments.nodes);
	bound_whole_number(node, call);
	return call;
}

const OlapExpr *
olap_translate_canonical(OlapTranslator *translator, const OlapExpr *value, Oid type)
{
	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	Node *input = (Node *) makeVar(1, 1, type, -1, InvalidOid, 0);
	OlapExpr *call = build_node(OLAP_EXPR_CALL, codec_engine_type(canonical_type(type)),
								list_make1(unconstify(OlapExpr *, value)));

	call->index = add_function(
		translator, (HostFunction){.node = input, .args = list_make1(input), .canonical = true});
	MemoryContextSwitchTo(previous);
	return call;
}

static Node *
read_arguments_from_slot(Node *node, void *args)
{
	ListCell *cell;

	foreach(cell, (List *) args)
	{
		if (equal(node, lfirst(cell)) && !IsA(node, Const))
			return (Node *) makeVar(1, (AttrNumber) (foreach_current_index(cell) + 1),
									exprType(node), exprTypmod(node), exprCollation(node), 0);
	}
	return expression_tree_mutator(node, read_arguments_from_slot, args);
}

static void
compile_function(OlapTranslator *translator, HostFunction *function)
{
	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	Node *node = read_arguments_from_slot(function->node, function->args);

	fix_opfuncids(node);
	if (expression_returns_set(node))
		function->set =
			ExecInitFunctionResultSet((Expr *) node, translator_econtext(translator), NULL);
	else
		function->scalar = ExecInitExpr((Expr *) node, NULL);

	function->arg_codecs = palloc(list_length(function->args) * sizeof(Codec));
	for (int i = 0; i < list_length(function->args); i++)
		codec_init(&function->arg_codecs[i], exprType(list_nth(function->args, i)));
	if (function->canonical)
		function->form = canonical_form_create(exprType(node));
	codec_init(&function->result_codec,
			   function->canonical ? canonical_type(exprType(node)) : exprType(node));
	function->slot = MakeSingleTupleTableSlot(ExecTypeFromExprList(function->args), &TTSOpsVirtual);
	MemoryContextSwitchTo(previous);
}

/* In the current memory context at the first call, whichever is current later. */
static void
reserve_results(Results *results, size_t capacity)
{
	size_t size = capacity * sizeof(OlapValue);

	results->values = results->values == NULL ? MemoryContextAllocHuge(CurrentMemoryContext, size)
											  : repalloc_huge(results->values, size);
	results->capacity = capacity;
}

static OlapValue *
next_result(Results *results)
{
	if (results->count == results->capacity)
		reserve_results(results, results->capacity * 2);
	return &results->values[results->count++];
}

/* The engine needs a whole batch's results at once, so they can be neither spilled nor dropped. */
static void
check_answer_size(MemoryContext answer)
{
	int limit_kb = Max(olap_query_memory_kb, MIN_ANSWER_LIMIT_KB);

	if (MemoryContextMemAllocated(answer, false) / 1024 > (Size) limit_kb)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("an expression's results for one batch of rows exceed %d MB", limit_kb / 1024),
			errhint("Raise olap.query_memory, or set olap.enable_pushdown to off."));
}

/* Copies the bytes, as the datum and all that its computation left behind are about to go. */
static void
add_datum(Results *results, const Codec *codec, Datum datum, bool isnull)
{
	OlapValue *value = next_result(results);
	MemoryContext answer = GetMemoryChunkContext(results->values);

	codec_encode(codec, datum, isnull, value);
	if (value->kind == OLAP_VALUE_BYTES)
		value->data = memcpy(MemoryContextAlloc(answer, value->size), value->data, value->size);
	check_answer_size(answer);
}

static void
call_function(HostFunction *function, ExprContext *econtext, const OlapValue *args,
			  Results *results)
{
	TupleTableSlot *slot = ExecClearTuple(function->slot);
	bool isnull;

	for (int i = 0; i < list_length(function->args); i++)
		slot->tts_values[i] =
			codec_decode(&function->arg_codecs[i], &args[i], &slot->tts_isnull[i]);
	econtext->ecxt_scantuple = ExecStoreVirtualTuple(slot);

	if (function->scalar != NULL)
	{
		Datum datum = ExecEvalExpr(function->scalar, econtext, &isnull);

		if (function->canonical && !isnull)
			datum = canonical_datum(function->form, datum);
		add_datum(results, &function->result_codec, datum, isnull);
		return;
	}
	for (ExprDoneCond state = ExprMultipleResult; state == ExprMultipleResult;)
	{
		CHECK_FOR_INTERRUPTS();

		Datum datum = ExecMakeFunctionResultSet(function->set, econtext, CurrentMemoryContext,
												&isnull, &state);

		if (state != ExprEndResult)
			add_datum(results, &function->result_codec, datum, isnull);
	}
}

static void
list_periods(const pg_tz *zone, TimestampTz from, TimestampTz to, Results *results)
{
	for (TimestampTz start = from; start <= to; start = zone_next_change(zone, start))
	{
		*next_result(results) = (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = start};
		*next_result(results) =
			(OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = zone_offset(zone, start)};
	}
}

void
olap_serve_evaluate(OlapTranslator *translator, OlapEvaluate *request)
{
	HostFunction *function = list_nth(translator->host_functions, request->function);
	size_t *ends = palloc(request->row_count * sizeof(size_t));
	Results results = {0};

	if (function->zone == NULL && function->slot == NULL)
		compile_function(translator, function);
	reserve_results(&results, request->row_count + 1);
	for (size_t row = 0; row < request->row_count; row++)
	{
		const OlapValue *args = request->arguments + row * request->argument_count;

		CHECK_FOR_INTERRUPTS();
		if (function->zone != NULL)
			list_periods(function->zone, args[0].integer, args[1].integer, &results);
		else
		{
			ExprContext *econtext = translator_econtext(translator);
			MemoryContext previous = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

			call_function(function, econtext, args, &results);
			MemoryContextSwitchTo(previous);
			ResetExprContext(econtext);
		}
		ends[row] = results.count;
	}
	request->results = results.values;
	request->ends = ends;
}
