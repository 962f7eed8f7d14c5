#include "partitions/remote_form.h"

#include "catalog/pg_collation_d.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "expression/time_operation.h"
#include "expression/zone.h"
#include "planner/calls.h"

struct RemoteValues
{
	PlannerInfo *root;
	List *expressions;
	List *parameters; /* one for each, so that equal expressions stay equal */
};

RemoteValues *
remote_values_create(PlannerInfo *root)
{
	RemoteValues *values = palloc0(sizeof(RemoteValues));

	values->root = root;
	return values;
}

/* A parameter that (SELECT expression) sets. postgres_fdw sends its value with the query. */
static Expr *
computed_once(RemoteValues *values, Expr *expression)
{
	ListCell *known;
	ListCell *parameter;

	forboth(known, values->expressions, parameter, values->parameters)
	{
		if (equal(lfirst(known), expression))
			return copyObject(lfirst(parameter));
	}

	Query *query = makeNode(Query);
	SubLink *link = makeNode(SubLink);

	query->commandType = CMD_SELECT;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = list_make1(makeTargetEntry(expression, 1, NULL, false));
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) query;
	link->location = -1;
	values->expressions = lappend(values->expressions, expression);
	values->parameters =
		lappend(values->parameters, SS_process_sublinks(values->root, (Node *) link, false));
	return copyObject(llast(values->parameters));
}

static bool
varies_by_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, CaseTestExpr) || expression_tree_walker(node, varies_by_row, context);
}

/* Such as now() - interval '1 day', or current_setting() in a policy. */
static bool
is_stable_value(Node *node)
{
	return is_value_node(node) && !varies_by_row(node, NULL) && contain_mutable_functions(node) &&
		   !contain_volatile_functions(node) && !expression_returns_set(node);
}

static bool
is_local_time(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID;
}

/* Arithmetic on the present time does not count: only an absurd constant makes that fail. */
static bool
may_fail(Node *node, void *context)
{
	if (node == NULL)
		return false;

	bool yields_time = (IsA(node, FuncExpr) || IsA(node, OpExpr)) &&
					   (exprType(node) == TIMESTAMPTZOID || is_local_time(exprType(node)));

	return (!yields_time && call_may_fail(node)) || expression_tree_walker(node, may_fail, context);
}

static bool
finds_guarded_failure(Node *node, bool *is_guarded)
{
	if (node == NULL)
		return false;
	if (is_stable_value(node))
		return *is_guarded && may_fail(node, NULL);
	if (!IsA(node, CaseExpr) || *is_guarded)
		return expression_tree_walker(node, finds_guarded_failure, is_guarded);

	const CaseExpr *choice = (CaseExpr *) node;
	const CaseWhen *first = linitial(choice->args);
	List *branches = list_make2(first->result, choice->defresult);
	ListCell *cell;

	for_each_from(cell, choice->args, 1)
	{
		const CaseWhen *arm = lfirst(cell);

		branches = lappend(lappend(branches, arm->expr), arm->result);
	}
	return finds_guarded_failure((Node *) list_make2(choice->arg, first->expr), is_guarded) ||
		   finds_guarded_failure((Node *) branches, &(bool){true});
}

bool
remote_form_may_fail_early(Node *expression)
{
	return finds_guarded_failure(expression, &(bool){false});
}

static Expr *
session_zone(RemoteValues *values)
{
	FuncExpr *call = (FuncExpr *) make_call(find_olap_function("session_zone", NIL), NIL);

	call->funccollid = DEFAULT_COLLATION_OID;
	return computed_once(values, (Expr *) call);
}

static Expr *
local_time(RemoteValues *values, Expr *instant)
{
	return make_call(F_TIMEZONE_TEXT_TIMESTAMPTZ, list_make2(session_zone(values), instant));
}

/* Leaves a local time as it is. */
static Expr *
in_utc(Expr *time)
{
	Const *utc =
		makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum("UTC"), false, false);

	if (exprType((Node *) time) != TIMESTAMPTZOID)
		return time;
	return make_call(F_TIMEZONE_TEXT_TIMESTAMPTZ, list_make2(utc, time));
}

static Expr *
as_instant(RemoteValues *values, Expr *time)
{
	if (exprType((Node *) time) == TIMESTAMPTZOID)
		return time;
	return make_call(F_TIMEZONE_TEXT_TIMESTAMP,
					 list_make2(session_zone(values), make_cast(time, TIMESTAMPOID)));
}

/* A shard would read an abbreviation under its own settings, so it is sent the offset. */
static Expr *
without_abbreviation(Expr *name)
{
	Const *constant = IsA(name, Const) ? (Const *) copyObject(name) : NULL;
	const pg_tz *zone =
		constant && !constant->constisnull ? zone_named(constant->constvalue) : NULL;
	int64 offset;

	if (zone == NULL || !zone_fixed_offset(zone, &offset) || offset == 0 ||
		zone == pg_tzset(TextDatumGetCString(constant->constvalue)))
		return name;
	constant->constvalue = CStringGetTextDatum(pg_get_timezone_name(unconstify(pg_tz *, zone)));
	return (Expr *) constant;
}

/* With a constant zone, the coordinator itself would turn the call back into date_trunc. */
static Expr *
truncation(RemoteValues *values, List *arguments)
{
	List *types = list_make3_oid(TEXTOID, TIMESTAMPTZOID, TEXTOID);
	Expr *zone = list_length(arguments) > 2 ? lthird(arguments) : session_zone(values);

	if (IsA(zone, Const))
		zone = computed_once(values, without_abbreviation(zone));
	return make_call(find_olap_function("truncate_time", types),
					 list_make3(linitial(arguments), lsecond(arguments), zone));
}

static Expr *
extraction(RemoteValues *values, FuncExpr *call, Oid of_timestamp)
{
	Node *time = NULL;
	int unit = extracted_unit((Node *) call, &time);

	if (unit < 0 || unit == DTK_TZ || unit == DTK_TZ_HOUR || unit == DTK_TZ_MINUTE)
		return (Expr *) call;
	return make_call(of_timestamp,
					 list_make2(linitial(call->args), unit == DTK_EPOCH
														  ? in_utc((Expr *) time)
														  : local_time(values, (Expr *) time)));
}

static Expr *
restate_call(RemoteValues *values, FuncExpr *call)
{
	switch (call->funcid)
	{
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
			return truncation(values, call->args);
		case F_DATE_TIMESTAMPTZ:
		case F_TIMESTAMP_TIMESTAMPTZ:
			return make_cast(local_time(values, linitial(call->args)), call->funcresulttype);
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			return extraction(values, call, F_EXTRACT_TEXT_TIMESTAMP);
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
			return extraction(values, call, F_DATE_PART_TEXT_TIMESTAMP);
		/* Immutable, but held back for the collation of their text, which they do not use. */
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMP:
			return make_call(call->funcid, call->args);
		case F_TIMEZONE_TEXT_TIMESTAMP:
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
			return make_call(call->funcid, list_make2(without_abbreviation(linitial(call->args)),
													  lsecond(call->args)));
		default:
			return (Expr *) call;
	}
}

/* A comparison of a timestamptz with a date or a timestamp depends on the zone. */
static Expr *
restate_operation(RemoteValues *values, OpExpr *operation)
{
	Oid left;
	Oid right;

	op_input_types(operation->opno, &left, &right);
	if (operation->opno >= FirstNormalObjectId || operation->opresulttype != BOOLOID ||
		!((left == TIMESTAMPTZOID && is_local_time(right)) ||
		  (right == TIMESTAMPTZOID && is_local_time(left))))
		return (Expr *) operation;

	const char *name = get_opname(operation->opno);
	Expr *first = linitial(operation->args);
	Expr *second = lsecond(operation->args);
	Expr *of_instants = make_operation(name, as_instant(values, first), as_instant(values, second));

	if (left != DATEOID && right != DATEOID)
		return of_instants;

	/* A date after the last timestamp cannot be cast to one, and compares alike in every zone. */
	Const *end =
		makeConst(DATEOID, -1, InvalidOid, sizeof(DateADT),
				  DateADTGetDatum(TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE), false, true);

	return make_choice(make_operation("<", left == DATEOID ? first : second, (Expr *) end),
					   of_instants, make_operation(name, in_utc(first), in_utc(second)));
}

static Node *
restate(Node *node, RemoteValues *values)
{
	if (node == NULL)
		return NULL;
	if (is_stable_value(node))
		return (Node *) computed_once(values, (Expr *) node);
	node = expression_tree_mutator(node, restate, values);
	if (IsA(node, FuncExpr))
		return (Node *) restate_call(values, (FuncExpr *) node);
	if (IsA(node, OpExpr))
		return (Node *) restate_operation(values, (OpExpr *) node);
	return node;
}

Node *
remote_form(RemoteValues *values, Node *expression)
{
	return restate(expression, values);
}
