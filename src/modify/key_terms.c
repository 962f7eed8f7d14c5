#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "bridge/codec.h"
#include "modify/key_terms.h"
#include "store/options.h"

/* Empty for a hidden column, which the engine compares itself. */
typedef struct Term
{
	Codec codec;
	Oid collation;
	TypeCacheEntry *type;
	KeyHasher *hasher; /* of a key's column */
} Term;

static void
describe_term(Term *term, Form_pg_attribute attribute, int operators)
{
	codec_init(&term->codec, attribute->atttypid);
	term->collation = attribute->attcollation;
	term->type = lookup_type_cache(getBaseType(attribute->atttypid), operators);
}

static void
refuse_type(Form_pg_attribute attribute, const char *option, const char *hint)
{
	option_refuse_type(option, NameStr(attribute->attname), attribute->atttypid, hint);
}

static OlapKeyColumn
describe_key_column(Term *term, Form_pg_attribute attribute, int position)
{
	describe_term(term, attribute, TYPECACHE_EQ_OPR_FINFO);
	term->hasher = key_hasher_create(attribute->atttypid, attribute->attcollation);
	if (term->hasher == NULL)
		refuse_type(attribute, "primary_key",
					"It needs a type with equality, and with a hash that depends on no OID.");
	return (OlapKeyColumn){position, .by_shim = !key_hasher_is_plain(term->hasher)};
}

static OlapKeyColumn
describe_version(Term *term, Form_pg_attribute attribute, int position)
{
	describe_term(term, attribute, TYPECACHE_CMP_PROC_FINFO);
	if (!OidIsValid(term->type->cmp_proc))
		refuse_type(attribute, "version_column", "It needs a type that can be sorted.");
	return (OlapKeyColumn){position, .by_shim = term->codec.type != OLAP_UUID};
}

static Form_pg_attribute
attribute_at(Relation relation, const Table *table, int position)
{
	return TupleDescAttr(RelationGetDescr(relation), table->columns[position].attnum - 1);
}

KeyTerms *
key_terms_create(Relation relation, const Table *table)
{
	const PrimaryKey *key = table->key;
	int most = key->column_count + 1 + HIDDEN_COLUMNS;
	OlapKeyColumn *columns = palloc(most * sizeof(OlapKeyColumn));
	Term *terms = palloc0(most * sizeof(Term));
	KeyTerms *result = palloc(sizeof(KeyTerms));
	int count = 0;

	for (; count < key->column_count; count++)
		columns[count] = describe_key_column(
			&terms[count], attribute_at(relation, table, key->columns[count]), key->columns[count]);
	if (key->version_column >= 0)
	{
		columns[count] = describe_version(
			&terms[count], attribute_at(relation, table, key->version_column), key->version_column);
		count++;
	}
	if (table->hidden[HIDDEN_LOG_POSITION] >= 0)
		columns[count++] = (OlapKeyColumn){table->hidden[HIDDEN_LOG_POSITION]};

	/* Only a replay asks when a row came: a clock that is set back must not make a new row lose. */
	int deciding_ranks = count - key->column_count;

	if (table->hidden[HIDDEN_ARRIVAL] >= 0)
		columns[count++] = (OlapKeyColumn){table->hidden[HIDDEN_ARRIVAL]};
	*result = (KeyTerms){table,
						 {.columns = columns,
						  .key_count = key->column_count,
						  .rank_count = count - key->column_count,
						  .deciding_ranks = deciding_ranks,
						  .hash_column = table->hidden[HIDDEN_KEY_HASH],
						  .has_tombstones = count > key->column_count},
						 terms};
	return result;
}

int
key_terms_find_null(const KeyTerms *key, const OlapValue *row, bool with_version)
{
	int count = key->engine.key_count + (with_version && key->table->key->version_column >= 0);

	for (int i = 0; i < count; i++)
	{
		if (row[key->engine.columns[i].position].kind == OLAP_VALUE_NULL)
			return key->engine.columns[i].position;
	}
	return -1;
}

/* The storage id is random, so no input can be made to collide. */
uint32
key_terms_hash(const KeyTerms *key, const OlapValue *row)
{
	uint64 hash = key->table->storage_id;

	for (int i = 0; i < key->engine.key_count; i++)
		hash = key_hasher_add(key->terms[i].hasher, hash, &row[key->engine.columns[i].position]);
	return (uint32) hash;
}

int
key_terms_compare(const KeyTerms *key, int term, const OlapValue *values)
{
	const Term *own = &key->terms[term];
	bool isnull;

	if (own->type == NULL)
		codec_report_damage();

	Datum left = codec_decode(&own->codec, &values[0], &isnull);
	Datum right = codec_decode(&own->codec, &values[1], &isnull);

	if (term < key->engine.key_count)
		return !DatumGetBool(
			FunctionCall2Coll(&own->type->eq_opr_finfo, own->collation, left, right));
	return DatumGetInt32(
		FunctionCall2Coll(&own->type->cmp_proc_finfo, own->collation, left, right));
}
