#include "postgres.h"

#include <langinfo.h>
#include <locale.h>

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/pg_locale.h"

#include "bridge/codec.h"
#include "bridge/locales.h"
#include "expression/collation.h"

#define SHORT_TEXTS 1024

typedef struct KnownCollation
{
	Oid oid;
	bool supported;
	OlapCollation order; /* without `compare` for byte order */
} KnownCollation;

/* As long-lived as PostgreSQL's own locale objects, which they point to. */
static List *known_collations;

int
compare_bytes(OlapBytes left, OlapBytes right)
{
	size_t common = Min(left.size, right.size);
	int order = common == 0 ? 0 : memcmp(left.data, right.data, common);

	return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static char *
terminate(OlapBytes text, char *out)
{
	if (text.size > 0)
		memcpy(out, text.data, text.size);
	out[text.size] = '\0';
	return out;
}

static int
compare_libc(const void *state, OlapBytes left, OlapBytes right)
{
	int tie_break = compare_bytes(left, right);

	if (tie_break == 0)
		return 0;

	char stack[SHORT_TEXTS];
	size_t size = left.size + right.size + 2;
	char *buffer = size <= sizeof(stack) ? stack : malloc(size);

	if (buffer == NULL)
		return OLAP_COMPARE_NO_MEMORY;

	int order = strcoll_l(terminate(left, buffer), terminate(right, buffer + left.size + 1),
						  (locale_t) state);

	if (buffer != stack)
		free(buffer);
	return order != 0 ? Max(order, -1) : tie_break;
}

#ifdef USE_ICU
static int
compare_icu(const void *state, OlapBytes left, OlapBytes right)
{
	UErrorCode status = U_ZERO_ERROR;
	int order = ucol_strcollUTF8(state, left.data, (int32) left.size, right.data,
								 (int32) right.size, &status);

	if (U_FAILURE(status))
		return OLAP_COMPARE_NO_MEMORY;
	return order != 0 ? order : compare_bytes(left, right);
}
#endif

static bool
collates_as_c(Oid collation)
{
#if PG_VERSION_NUM >= 180000
	return pg_newlocale_from_collation(collation)->collate_is_c;
#else
	return lc_collate_is_c(collation);
#endif
}

bool
collation_has_c_letters(Oid collation)
{
#if PG_VERSION_NUM >= 180000
	return pg_newlocale_from_collation(collation)->ctype_is_c;
#else
	return lc_ctype_is_c(collation);
#endif
}

static KnownCollation
describe_collation(Oid oid)
{
	KnownCollation known = {.oid = oid, .supported = collation_is_deterministic(oid)};

	if (!known.supported || collates_as_c(oid))
		return known;

	pg_locale_t locale = pg_newlocale_from_collation(oid);

#ifdef USE_ICU
	if (locale != NULL && locale->provider == COLLPROVIDER_ICU)
	{
		known.supported = GetDatabaseEncoding() == PG_UTF8;
		known.order = (OlapCollation){compare_icu, locale->info.icu.ucol};
		return known;
	}
#endif
	/* A copy of the process's locale, which PostgreSQL changes now and then for a moment. */
	locale_t libc = locale != NULL ? locale->info.lt : duplocale(LC_GLOBAL_LOCALE);

	if (libc == NULL)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory")));
#ifdef __GLIBC__
	/* Without rules, as in C.UTF-8, strcoll() is strcmp(). The answer is a number, not a string. */
	if ((uint32) (uintptr_t) nl_langinfo_l(_NL_COLLATE_NRULES, libc) == 0)
		return known;
#endif
	known.order = (OlapCollation){compare_libc, libc};
	return known;
}

static const KnownCollation *
find_collation(Oid oid)
{
	ListCell *cell;

	foreach(cell, known_collations)
	{
		if (((KnownCollation *) lfirst(cell))->oid == oid)
			return lfirst(cell);
	}

	KnownCollation described = describe_collation(oid);
	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
	KnownCollation *known = palloc(sizeof(KnownCollation));

	*known = described;
	known_collations = lappend(known_collations, known);
	MemoryContextSwitchTo(previous);
	return known;
}

bool
collation_is_deterministic(Oid collation)
{
	return OidIsValid(collation) && collation_compares_bytes(collation);
}

bool
olap_collation_is_supported(Oid collation)
{
	return !OidIsValid(collation) || find_collation(collation)->supported;
}

const OlapCollation *
olap_collation(Oid collation)
{
	if (!OidIsValid(collation))
		return NULL;

	const OlapCollation *order = &find_collation(collation)->order;

	return order->compare != NULL ? order : NULL;
}

bool
olap_equality_is_supported(Oid type, int32 typmod, Oid collation)
{
	OlapType engine_type = codec_engine_type(type);

	if (engine_type != OLAP_TEXT && engine_type != OLAP_OPAQUE)
		return true;
	/* Without a collation, PostgreSQL raises an error for such a type. */
	if (OidIsValid(collation) ? !collation_is_deterministic(collation) : type_is_collatable(type))
		return false;
	/* char(n) ignores trailing spaces, but pads all values of a declared length alike. */
	return engine_type == OLAP_TEXT || codec_opaque_equality_is_bytewise(type) ||
		   (getBaseTypeAndTypmod(type, &typmod) == BPCHAROID && typmod >= 0);
}

bool
olap_order_is_supported(Oid type, Oid collation)
{
	OlapType engine_type = codec_engine_type(type);

	if (engine_type == OLAP_TEXT)
		return OidIsValid(collation) && olap_collation_is_supported(collation);
	return engine_type != OLAP_OPAQUE;
}
