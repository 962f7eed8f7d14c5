/*
 * The search runs from the outside in. A bucket, such as date_trunc, states a *grid* on whose cells
 * it is constant; each shift below it turns that into a grid for its own argument; and the grids
 * that reach the time at the bottom are intersected.
 *
 * One zone's local time is followed exactly. With several zones, or with a shift under a zone, the
 * grid is *aligned* instead: so fine that every offset, change of offset and shift is a multiple of
 * its width. Each step then maps whole cells to whole cells.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "expression/comparison.h"
#include "expression/grain.h"
#include "expression/host.h"
#include "expression/whole_number.h"

#define MAX_REACH (400 * USECS_PER_YEAR)
/* Within this of 1970, a microsecond survives the division of an epoch as a float or a numeric. */
#define EXACT_EPOCH_DISTANCE (INT64CONST(4000000000) * USECS_PER_SEC)

typedef struct Grid
{
	int64 width;
	int64 phase;
	const pg_tz *zone; /* the cells are in its local time, and end where its offset changes */
	bool aligned;
	int64 reach; /* of the shifts above */
} Grid;

typedef struct Search
{
	Grain *grain;
	Grid grid; /* once grain->time is set */
	bool near_epoch;
	bool failed;
} Search;

static bool search_node(Node *node, void *context);

static int64
gcd(int64 left, int64 right)
{
	while (right != 0)
	{
		int64 remainder = left % right;

		left = right;
		right = remainder;
	}
	return llabs(left);
}

static void
add_cuts(Grid *grid, int64 width, int64 phase)
{
	grid->width = gcd(gcd(grid->width, width), grid->phase - phase);
}

static void
add_zone(Search *search, const pg_tz *zone)
{
	Grain *grain = search->grain;

	for (int i = 0; i < grain->cuts.zone_count; i++)
	{
		if (grain->zones[i] == zone)
			return;
	}
	if (grain->cuts.zone_count == OLAP_MAX_GRAIN_ZONES)
		search->failed = true;
	else
		grain->zones[grain->cuts.zone_count++] = zone;
}

static void
align(Search *search, Grid *grid)
{
	if (grid->zone != NULL)
		add_zone(search, grid->zone);
	*grid = (Grid){.width = gcd(grid->width, grid->phase), .aligned = true, .reach = grid->reach};
}

/* For a value to which `amount` is added. */
static void
move(Search *search, Grid *grid, int64 amount)
{
	if (amount != 0 && grid->zone != NULL)
		align(search, grid);
	grid->phase -= amount;
	if (grid->aligned)
		align(search, grid);
}

/* For a time whose local time the grid is for. A conversion from UTC above has left it its zone. */
static void
localize(Search *search, Grid *grid, const pg_tz *zone)
{
	int64 offset;

	if (zone_fixed_offset(zone, &offset))
	{
		move(search, grid, offset);
		return;
	}
	if (grid->zone != NULL)
		align(search, grid);
	if (grid->aligned)
		add_zone(search, zone);
	else
		grid->zone = zone;
}

static void
undo_shift(Search *search, Grid *grid, const Shift *shift)
{
	int64 offset = 0;

	grid->reach += shift->reach;
	if (shift->kind == SHIFT_TO_LOCAL)
	{
		localize(search, grid, shift->zone);
		return;
	}

	bool fixed = shift->zone == NULL || zone_fixed_offset(shift->zone, &offset);

	if (!fixed || (shift->has_months && grid->zone != NULL))
		align(search, grid);
	if (!fixed)
	{
		add_zone(search, shift->zone);
		add_cuts(grid, USECS_PER_DAY, 0);
		offset = 0;
	}
	move(search, grid, shift->kind == SHIFT_FROM_LOCAL ? -offset : shift->amount);
	if (shift->has_months)
		add_cuts(grid, USECS_PER_DAY, -offset);
}

static void
reach_bottom(Search *search, Node *time, Grid grid)
{
	if (search->grain->time == NULL)
	{
		search->grain->time = time;
		search->grid = grid;
		return;
	}
	search->failed |= !equal(time, search->grain->time);
	if (grid.zone != search->grid.zone || grid.aligned != search->grid.aligned)
	{
		align(search, &grid);
		align(search, &search->grid);
	}
	add_cuts(&search->grid, grid.width, grid.phase);
	search->grid.reach = Max(search->grid.reach, grid.reach);
}

/* What lies above the time is constant on the cells of the grid. */
static void
search_time(Search *search, Node *time, Grid grid)
{
	Shift shift;
	Bucket bucket;

	for (; recognize_shift(time, &shift); time = shift.time)
		undo_shift(search, &grid, &shift);

	Builtin call = builtin_call(time);
	bool from_date = call.args != NIL && engine_type_of(linitial(call.args)) == OLAP_DATE &&
					 (list_length(call.args) == 1 || IsA(lsecond(call.args), Const));

	/* These have few values by themselves. */
	if (from_date || recognize_bucket(time, &bucket) || !contain_var_clause(time))
		search_node(time, search);
	else
		reach_bottom(search, time, grid);
}

static bool
search_node(Node *node, void *context)
{
	Search *search = context;
	Bucket bucket;

	if (node == NULL)
		return false;
	if (recognize_bucket(node, &bucket))
	{
		Grid grid = {.width = bucket.width, .phase = bucket.phase % bucket.width};

		if (bucket.zone != NULL)
			localize(search, &grid, bucket.zone);
		search->near_epoch |= bucket.near_epoch;
		search_time(search, bucket.time, grid);
	}
	else if (evaluates_all_arguments(node))
		expression_tree_walker(node, search_node, context);
	else
		search->failed |= contain_var_clause(node);
	return search->failed;
}

static bool
finish(Search *search, OlapGrainResult result)
{
	OlapGrain *cuts = &search->grain->cuts;
	const Grid *grid = &search->grid;

	/* Shifts between two buckets have added zones, though only the inner one's grid counts. */
	if (!grid->aligned)
		cuts->zone_count = 0;
	if (grid->zone != NULL)
		add_zone(search, grid->zone);
	cuts->result = result;
	cuts->width = grid->width;
	cuts->phase = grid->phase;
	cuts->local = grid->zone != NULL;
	cuts->reach = grid->reach;
	cuts->min = MIN_ORDINARY_TIME;
	cuts->max = MAX_ORDINARY_TIME;
	if (search->near_epoch)
	{
		cuts->min = UNIX_EPOCH_TIME - EXACT_EPOCH_DISTANCE + grid->reach;
		cuts->max = UNIX_EPOCH_TIME + EXACT_EPOCH_DISTANCE - grid->reach;
	}
	return !search->failed && search->grain->time != NULL && grid->reach <= MAX_REACH &&
		   cuts->min < cuts->max;
}

bool
find_grain(Node *node, Grain *grain)
{
	Search search = {.grain = grain};
	Bucket bucket;

	*grain = (Grain){0};
	if (search_node(node, &search))
		return false;

	bool gives_start =
		recognize_bucket(node, &bucket) && bucket.gives_start && bucket.time == grain->time;

	return finish(&search, gives_start ? OLAP_GRAIN_START : OLAP_GRAIN_CONSTANT);
}

/* For a shift whose amount depends on the calendar or a zone. */
static bool
find_shifted_grain(Node *node, Grain *grain)
{
	Search search = {.grain = grain};
	Grid grid = {.width = USECS_PER_DAY};
	Shift shift;

	if (!recognize_shift(node, &shift) || shift_is_fixed(&shift))
		return false;
	*grain = (Grain){0};
	for (; recognize_shift(node, &shift); node = shift.time)
		undo_shift(&search, &grid, &shift);
	reach_bottom(&search, node, grid);
	return finish(&search, OLAP_GRAIN_SHIFTED);
}

/* With grains this short, the engine had better compute what it can than ask about each. */
static bool
is_too_fine(Node *node, const Grain *grain)
{
	Bucket bucket;

	return grain->cuts.width < USECS_PER_MINUTE && !recognize_bucket(node, &bucket);
}

/* True if it only shifts, buckets and compares the time. */
static bool
never_fails(Node *node, Node *time)
{
	Bucket bucket;
	Shift shift;
	Comparison comparison;

	if (IsA(node, Const) || equal(node, time))
		return true;
	if (recognize_bucket(node, &bucket))
		return never_fails(bucket.time, time);
	if (recognize_shift(node, &shift))
		return never_fails(shift.time, time);
	return recognize_comparison(node, &comparison) && never_fails(comparison.left, time) &&
		   never_fails(comparison.right, time);
}

OlapExpr *
translate_time_call(OlapTranslator *translator, Node *node)
{
	Grain grain;

	if (find_grain(node, &grain) ? is_too_fine(node, &grain) : !find_shifted_grain(node, &grain))
		return NULL;

	OlapExpr *call = build_node(OLAP_EXPR_TIME_CALL, engine_type_of(node),
								list_make1(translate_node(translator, grain.time)));
	OlapGrain *cuts = palloc(sizeof(OlapGrain));

	*cuts = grain.cuts;
	cuts->never_fails = never_fails(node, grain.time);
	for (int i = 0; i < cuts->zone_count; i++)
		cuts->zones[i] = add_zone_function(translator, grain.zones[i]);
	call->grain = cuts;
	bound_whole_number(node, call);
	call->index = add_host_function(translator, node, list_make1(grain.time));
	return call;
}
