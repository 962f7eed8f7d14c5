/* Distances from a place, and boxes. */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "expression/search.h"
#include "terms/geo.h"

typedef OlapSearch *(*CircleSearch)(OlapPlace centre, double radius);

/* The first two of `args` are the column and the centre, in either order. */
static SearchableCondition
match_circle(const TermColumn *columns, List *args, Node *radius, CircleSearch search)
{
	int side = IsA(linitial(args), Const) ? 1 : 0;
	SearchableCondition found = searchable(searched_input(list_nth(args, side)), OLAP_INDEX_GEO);
	Datum centre;
	Datum distance;
	OlapPlace place;

	if (!constant_datum(list_nth(args, 1 - side), &centre) || !constant_datum(radius, &distance))
		return (SearchableCondition){0};
	if (has_index(columns, found) && geo_place_of(columns[found.input].type, centre, &place))
		found.search = search(place, DatumGetFloat8(distance));
	return found;
}

static SearchableCondition
match_miles(const TermColumn *columns, Node *distance, Node *radius)
{
	if (IsA(distance, OpExpr) && is_earth_distance(get_opcode(((OpExpr *) distance)->opno)))
		return match_circle(columns, ((OpExpr *) distance)->args, radius, geo_search_miles);
	return (SearchableCondition){0};
}

static SearchableCondition
match_box(const TermColumn *columns, Node *point, Node *box)
{
	SearchableCondition found = searchable(searched_input(point), OLAP_INDEX_GEO);
	Datum bounds;

	if (!constant_datum(box, &bounds))
		return (SearchableCondition){0};
	if (has_index(columns, found))
		found.search = geo_search_box(bounds);
	return found;
}

SearchableCondition
find_geo_search(const TermColumn *columns, Node *condition)
{
	Builtin call = builtin_call(condition);
	const FuncExpr *within = (FuncExpr *) condition;

	if (IsA(condition, FuncExpr) && is_geography_within(within->funcid))
		return match_circle(columns, within->args, lthird(within->args), geo_search_metres);
	switch (call.function)
	{
		case F_FLOAT8LT:
		case F_FLOAT8LE:
			return match_miles(columns, linitial(call.args), lsecond(call.args));
		case F_FLOAT8GT:
		case F_FLOAT8GE:
			return match_miles(columns, lsecond(call.args), linitial(call.args));
		case F_ON_PB:
			return match_box(columns, linitial(call.args), lsecond(call.args));
		case F_BOX_CONTAIN_PT:
			return match_box(columns, lsecond(call.args), linitial(call.args));
		default:
			return (SearchableCondition){0};
	}
}
