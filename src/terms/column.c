#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_ts_config.h"
#include "catalog/pg_ts_dict.h"
#include "catalog/pg_ts_parser.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "tsearch/ts_cache.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "bridge/codec.h"
#include "bridge/key_hash.h"
#include "bridge/locales.h"
#include "terms/column.h"
#include "terms/geo.h"

static Oid
config_in_schema(const char *name, Oid schema)
{
	return GetSysCacheOid2(TSCONFIGNAMENSP, Anum_pg_ts_config_oid, CStringGetDatum(name),
						   ObjectIdGetDatum(schema));
}

/* A name without a schema is one of pg_catalog, or else of `schema`. InvalidOid for none. */
static Oid
text_config_find(List *name, Oid schema)
{
	if (list_length(name) == 2)
		return config_in_schema(lsecond(name), get_namespace_oid(linitial(name), true));

	Oid built_in = config_in_schema(linitial(name), PG_CATALOG_NAMESPACE);

	return OidIsValid(built_in) ? built_in : config_in_schema(linitial(name), schema);
}

/* Appends the column of a catalog row, which is a name or a text. */
static void
append_field(StringInfo facts, int cache, Oid key, AttrNumber column, bool is_name)
{
	HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(key));
	bool isnull;

	if (!HeapTupleIsValid(row))
		return;

	Datum field = SysCacheGetAttr(cache, row, column, &isnull);

	if (!isnull)
		appendStringInfo(facts, " %s",
						 is_name ? NameStr(*DatumGetName(field)) : TextDatumGetCString(field));
	ReleaseSysCache(row);
}

/* By names, which a restore keeps. */
static void
append_config(StringInfo facts, Oid config)
{
	const TSConfigCacheEntry *entry = lookup_ts_config_cache(config);

	append_field(facts, TSPARSEROID, entry->prsId, Anum_pg_ts_parser_prsname, true);
	for (int token = 0; token < entry->lenmap; token++)
	{
		appendStringInfoChar(facts, ';');
		for (int i = 0; i < entry->map[token].len; i++)
		{
			Oid dictionary = entry->map[token].dictIds[i];

			append_field(facts, TSDICTOID, dictionary, Anum_pg_ts_dict_dictname, true);
			append_field(facts, TSDICTOID, dictionary, Anum_pg_ts_dict_dictinitoption, false);
		}
	}
}

/* What a letter is depends on the database, and stemmers change with PostgreSQL's version. */
static uint32
version_of_words(Oid config)
{
	StringInfoData facts;

	initStringInfo(&facts);
	appendStringInfo(&facts, "%d %s", PG_MAJORVERSION_NUM, database_locale());
	if (OidIsValid(config))
		append_config(&facts, config);
	return hash_bytes((const unsigned char *) facts.data, facts.len);
}

/* Reading back a user's range or composite might run a domain's check, as whoever seals. */
static bool
has_comparable_elements(Oid type, Oid collation)
{
	Oid element = get_element_type(type);
	Oid base = OidIsValid(element) ? getBaseType(element) : InvalidOid;

	return OidIsValid(base) && !type_is_array(base) &&
		   (base < FirstGenbkiObjectId || get_typtype(base) == TYPTYPE_BASE ||
			type_is_enum(base)) &&
		   collation_compares_bytes(collation) && key_hasher_create(element, collation) != NULL;
}

static uint32
possible_indexes(const TermColumn *column, Oid collation)
{
	OlapType type = codec_engine_type(column->type);

	if (type == OLAP_TEXT)
		return OLAP_INDEX_TRIGRAM | (OidIsValid(column->text_config) ? OLAP_INDEX_TEXT : 0);
	if (type != OLAP_OPAQUE)
		return 0;
	if (column->type == TSVECTOROID)
		return OLAP_INDEX_TEXT;
	if (column->type == JSONBOID)
		return OLAP_INDEX_JSON;
	if (geo_supports(column->type))
		return OLAP_INDEX_GEO;
	return has_comparable_elements(column->type, collation) ? OLAP_INDEX_ELEMENTS : 0;
}

TermColumn
term_column_describe(Form_pg_attribute attribute, uint32 requested, List *config_name)
{
	TermColumn column = {.type = getBaseType(attribute->atttypid)};
	bool is_text = codec_engine_type(column.type) == OLAP_TEXT;

	if (is_text)
		column.text_config = text_config_find(config_name, get_rel_namespace(attribute->attrelid));
	if ((requested & OLAP_INDEX_INVERTED) != 0)
		requested |= OLAP_INDEX_ELEMENTS;
	column.possible = possible_indexes(&column, attribute->attcollation);
	column.indexes = column.possible & requested;
	if (is_text && column.indexes != 0)
		column.version =
			version_of_words((column.indexes & OLAP_INDEX_TEXT) ? column.text_config : InvalidOid);
	return column;
}
