#include "executor/sides.h"

#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "miscadmin.h"

#include "bridge/codec.h"
#include "expression/canonical.h"

/* An answer ends at either of these. */
#define ANSWER_ROWS 1024
#define ANSWER_BYTES (256 * 1024)
#define TEXT_BLOCK_BYTES 4096

/* The CustomScan: it yields the rows of whichever child is current. */
typedef struct SidesState
{
	CustomScanState scan;
	PlanState *current;
	bool restarts; /* `current` has run before */
} SidesState;

typedef struct Side
{
	const JoinStep *join;
	PlanState *plan;
	bool has_run;
	bool started; /* this and the next: in the present job */
	bool ended;
	Codec *codecs;         /* from the first request on */
	CanonicalForm **forms; /* beside the codecs; NULL for a value that is sent as it is */
} Side;

struct Sides
{
	SidesState *holder; /* NULL if all sides are SubPlans */
	MemoryContext memory;
	int count;
	Side items[FLEXIBLE_ARRAY_MEMBER];
};

/* Where an answer's bytes are copied to, since a plan's next row overwrites its last. */
typedef struct TextBlock
{
	char *next;
	size_t room;
	size_t total;
} TextBlock;

static void
begin_holder(CustomScanState *node, EState *executor, int flags)
{
	ListCell *cell;

	foreach(cell, ((CustomScan *) node->ss.ps.plan)->custom_plans)
		node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), executor, flags));
}

static TupleTableSlot *
run_holder(CustomScanState *node)
{
	SidesState *holder = (SidesState *) node;

	if (holder->restarts)
		ExecReScan(holder->current);
	holder->restarts = false;
	return ExecProcNode(holder->current);
}

static void
end_holder(CustomScanState *node)
{
	ListCell *cell;

	foreach(cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
}

/* A child restarts when it is next read. */
static void
pass_changed_parameters(CustomScanState *node)
{
	ListCell *cell;

	foreach(cell, node->custom_ps)
	{
		if (node->ss.ps.chgParam != NULL)
			UpdateChangedParamSet(lfirst(cell), node->ss.ps.chgParam);
	}
}

static Node *
create_holder(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = "Join Sides",
		.BeginCustomScan = begin_holder,
		.ExecCustomScan = run_holder,
		.EndCustomScan = end_holder,
		.ReScanCustomScan = pass_changed_parameters,
	};
	SidesState *holder = (SidesState *) newNode(sizeof(SidesState), T_CustomScanState);

	holder->scan.methods = &methods;
	return (Node *) holder;
}

const CustomScanMethods sides_scan_methods = {
	.CustomName = "Join Sides",
	.CreateCustomScanState = create_holder,
};

Sides *
sides_begin(ForeignScanState *node, const PlanStep *root)
{
	List *joins = step_list(root, OLAP_PLAN_JOIN);
	Sides *sides = palloc0(offsetof(Sides, items) + list_length(joins) * sizeof(Side));
	int children = 0;
	ListCell *cell;

	sides->holder = (SidesState *) outerPlanState(node);
	sides->memory = CurrentMemoryContext;
	foreach(cell, joins)
	{
		Side *side = &sides->items[sides->count++];

		side->join = &((PlanStep *) lfirst(cell))->join;
		if (side->join->subplan == NULL)
		{
			side->plan = list_nth(sides->holder->scan.custom_ps, children++);
			continue;
		}

		SubPlanState *subplan = ExecInitSubPlan(side->join->subplan, &node->ss.ps);

		node->ss.ps.subPlan = lappend(node->ss.ps.subPlan, subplan);
		side->plan = subplan->planstate;
		side->has_run = true; /* other nodes may share it */
	}
	return sides;
}

bool
join_key_is_canonical(Oid type)
{
	return !codec_opaque_equality_is_bytewise(type) && OidIsValid(canonical_type(type));
}

static Oid
sent_type(const JoinStep *join, int position)
{
	Oid type = list_nth_oid(join->side_types, position);

	return position < list_length(join->operators) && join_key_is_canonical(type)
			   ? canonical_type(type)
			   : type;
}

const OlapType *
side_engine_types(const JoinStep *join)
{
	OlapType *types = palloc(list_length(join->side_types) * sizeof(OlapType));

	for (int i = 0; i < list_length(join->side_types); i++)
		types[i] = codec_engine_type(sent_type(join, i));
	return types;
}

static void
prepare_codecs(Side *side)
{
	int width = list_length(side->join->side_types);

	side->codecs = palloc(width * sizeof(Codec));
	side->forms = palloc0(width * sizeof(CanonicalForm *));
	for (int i = 0; i < width; i++)
	{
		Oid type = list_nth_oid(side->join->side_types, i);

		codec_init(&side->codecs[i], sent_type(side->join, i));
		if (sent_type(side->join, i) != type)
			side->forms[i] = canonical_form_create(type);
	}
}

void
sides_rewind(Sides *sides)
{
	for (int i = 0; i < sides->count; i++)
		sides->items[i].started = sides->items[i].ended = false;
}

static void
start_side(Sides *sides, Side *side)
{
	if (side->codecs == NULL)
		prepare_codecs(side);
	if (side->join->subplan != NULL)
		ExecReScan(side->plan);
	else
	{
		sides->holder->current = side->plan;
		sides->holder->restarts = side->has_run;
	}
	side->started = side->has_run = true;
}

/* NULL at the end. Plans allocate what they keep in the current context, so that is the query's. */
static TupleTableSlot *
next_side_row(Sides *sides, Side *side)
{
	MemoryContext caller = MemoryContextSwitchTo(sides->memory);

	if (!side->started)
		start_side(sides, side);

	TupleTableSlot *row =
		ExecProcNode(side->join->subplan != NULL ? side->plan : &sides->holder->scan.ss.ps);

	MemoryContextSwitchTo(caller);
	side->ended = TupIsNull(row);
	return side->ended ? NULL : row;
}

static void
keep_bytes(OlapValue *value, TextBlock *block)
{
	if (value->size >= block->room)
	{
		block->room = Max(value->size, TEXT_BLOCK_BYTES);
		block->next = palloc(block->room);
	}
	value->data = memcpy(block->next, value->data, value->size);
	block->next += value->size;
	block->room -= value->size;
	block->total += value->size;
}

void
sides_serve(void *state, void *body)
{
	Sides *sides = state;
	OlapSideRows *request = body;

	request->row_count = 0;
	if (request->side == EMPTY_SIDE)
		return;

	Side *side = &sides->items[request->side];
	int width = list_length(side->join->side_types);
	OlapValue *value = palloc(sizeof(OlapValue) * ANSWER_ROWS * width);
	TextBlock block = {0};
	TupleTableSlot *row;

	request->values = value;
	while (!side->ended && request->row_count < ANSWER_ROWS && block.total < ANSWER_BYTES &&
		   (row = next_side_row(sides, side)) != NULL)
	{
		slot_getsomeattrs(row, width);
		for (int i = 0; i < width; i++, value++)
		{
			Datum datum = row->tts_values[i];

			if (side->forms[i] != NULL && !row->tts_isnull[i])
				datum = canonical_datum(side->forms[i], datum);
			codec_encode(&side->codecs[i], datum, row->tts_isnull[i], value);
			if (value->kind == OLAP_VALUE_BYTES)
				keep_bytes(value, &block);
		}
		request->row_count++;
	}
}
