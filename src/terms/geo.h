/*
 * Places and their cells. A point is (longitude, latitude). PostGIS and earthdistance are known by
 * the names of their C functions, which only a superuser can give.
 */
#pragma once

#include "terms/term.h"

/* True for point and geography. */
extern bool geo_supports(Oid type);

/* earthdistance's `<@>`, in miles; and ST_DWithin on geography, in metres. */
extern bool is_earth_distance(Oid function);
extern bool is_geography_within(Oid function);

/* False unless the value is a single place on the Earth. */
extern bool geo_place_of(Oid type, Datum value, OlapPlace *place);

extern OlapBytes geo_term(OlapPlace place);

/* Each gives NULL if the index cannot narrow the rows. */
extern OlapSearch *geo_search_miles(OlapPlace centre, double miles);
extern OlapSearch *geo_search_metres(OlapPlace centre, double metres);
extern OlapSearch *geo_search_box(Datum box);
