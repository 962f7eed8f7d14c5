#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/geo_decls.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "bridge/error.h"
#include "bridge/varlena.h"
#include "terms/geo.h"

/* The sphere of earthdistance. */
#define EARTH_RADIUS_MILES 3958.747716
/* WGS 84 is curved most along a meridian at the equator, so no arc is shorter than on this. */
#define LEAST_RADIUS_METRES 6335000.0

#define WGS_84 4326
#define EWKB_LITTLE_ENDIAN 1
#define EWKB_POINT 1
#define EWKB_HAS_SRID 0x20000000U
#define EWKB_FLAGS 0xE0000000U

/* The start of a point in PostGIS's binary form. */
typedef struct pg_attribute_packed() EwkbPoint
{
	uint8 byte_order;
	uint32 type;
	uint32 srid;
	double x;
	double y;
}
EwkbPoint;

static bool
is_c_function(Oid function, const char *symbol)
{
	if (function < FirstNormalObjectId)
		return false;

	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool isnull;

	if (!HeapTupleIsValid(row))
		return false;

	Datum source = SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &isnull);
	bool matches = ((Form_pg_proc) GETSTRUCT(row))->prolang == ClanguageId &&
				   strcmp(TextDatumGetCString(source), symbol) == 0;

	ReleaseSysCache(row);
	return matches;
}

bool
geo_supports(Oid type)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return type == POINTOID || is_c_function(input, "geography_in");
}

bool
is_earth_distance(Oid function)
{
	return is_c_function(function, "geo_distance");
}

bool
is_geography_within(Oid function)
{
	return is_c_function(function, "geography_dwithin");
}

static bool
read_geography(Oid type, Datum value, OlapPlace *place)
{
	Oid send;
	bool is_varlena;
	EwkbPoint point;

	getTypeBinaryOutputInfo(type, &send, &is_varlena);

	OlapBytes bytes = varlena_bytes(PointerGetDatum(OidSendFunctionCall(send, value)));

	if (bytes.size < sizeof(point))
		return false;
	memcpy(&point, bytes.data, sizeof(point));
	*place = (OlapPlace){point.x, point.y};
	return point.byte_order == EWKB_LITTLE_ENDIAN && (point.type & ~EWKB_FLAGS) == EWKB_POINT &&
		   (point.type & EWKB_HAS_SRID) != 0 && point.srid == WGS_84;
}

bool
geo_place_of(Oid type, Datum value, OlapPlace *place)
{
	if (type == POINTOID)
		*place = (OlapPlace){DatumGetPointP(value)->x, DatumGetPointP(value)->y};
	else if (!read_geography(type, value, place))
		return false;
	return fabs(place->longitude) <= 180 && fabs(place->latitude) <= 90;
}

static OlapBytes
cell_term(uint64 cell)
{
	uint64 sortable = pg_hton64(cell);

	return make_term(TERM_CELL, (char *) &sortable + sizeof(sortable) - OLAP_CELL_BYTES,
					 OLAP_CELL_BYTES);
}

OlapBytes
geo_term(OlapPlace place)
{
	return cell_term(olap_cell_of(place));
}

static OlapSearch *
search_cells(const OlapCovering *covering)
{
	List *ranges = NIL;

	for (int i = 0; i < covering->count; i++)
		ranges = lappend(ranges, terms_between(cell_term(covering->ranges[i].first),
											   cell_term(covering->ranges[i].last)));
	return make_search(list_make1(make_clause(ranges, false)), false);
}

static OlapSearch *
search_circle(OlapPlace centre, double radians)
{
	OlapCovering covering;
	OlapError error;

	/* To PostgreSQL, NaN is the greatest distance. */
	if (!(radians < M_PI))
		return NULL;
	if (!olap_cover_circle(centre, radians, &covering, &error))
		raise_engine_error(&error);
	return search_cells(&covering);
}

OlapSearch *
geo_search_miles(OlapPlace centre, double miles)
{
	return search_circle(centre, miles / EARTH_RADIUS_MILES);
}

OlapSearch *
geo_search_metres(OlapPlace centre, double metres)
{
	return search_circle(centre, metres / LEAST_RADIUS_METRES);
}

static OlapPlace
nearest_place(Point point)
{
	return (OlapPlace){Max(-180, Min(point.x, 180)), Max(-90, Min(point.y, 90))};
}

OlapSearch *
geo_search_box(Datum datum)
{
	const BOX *box = DatumGetBoxP(datum);
	OlapCovering covering;
	OlapError error;

	if (!(box->low.x <= box->high.x && box->low.y <= box->high.y))
		return NULL;
	if (!olap_cover_box(nearest_place(box->low), nearest_place(box->high), &covering, &error))
		raise_engine_error(&error);
	return search_cells(&covering);
}
