#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "bridge/codec.h"
#include "bridge/key_hash.h"
#include "bridge/locales.h"

/* PostgreSQL hashes an enum by its OID, so containers are taken apart here. */
typedef enum HashMethod
{
	HASH_PLAIN,
	HASH_BY_TYPE,
	HASH_ELEMENTS,
	HASH_FIELDS,
} HashMethod;

struct KeyHasher
{
	HashMethod method;
	Codec codec;
	TypeCacheEntry *type;
	Oid collation;
	TupleDesc fields;
	KeyHasher **parts; /* an array's element, or a composite's attributes */
};

static bool
init_fields(KeyHasher *hasher, Oid type)
{
	hasher->method = HASH_FIELDS;
	hasher->fields = lookup_rowtype_tupdesc_copy(type, -1);
	hasher->parts = palloc0(hasher->fields->natts * sizeof(KeyHasher *));
	for (int i = 0; i < hasher->fields->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(hasher->fields, i);

		if (!field->attisdropped &&
			(hasher->parts[i] = key_hasher_create(field->atttypid, field->attcollation)) == NULL)
			return false;
	}
	return true;
}

static bool
init_elements(KeyHasher *hasher, Oid element_type)
{
	hasher->method = HASH_ELEMENTS;
	hasher->parts = palloc(sizeof(KeyHasher *));
	hasher->parts[0] = key_hasher_create(element_type, hasher->collation);
	return hasher->parts[0] != NULL;
}

/* The reg* types are compared as OIDs, which a restore changes. */
static bool
has_lasting_hash(Oid type)
{
	if (type_is_multirange(type))
		type = get_multirange_range(type);
	if (type_is_range(type))
		type = getBaseType(get_range_subtype(type));

	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_HASH_PROC);

	return OidIsValid(entry->hash_proc) && entry->typtype == TYPTYPE_BASE &&
		   !OidIsValid(get_element_type(type)) &&
		   (entry->hash_opintype != OIDOID || type == OIDOID);
}

KeyHasher *
key_hasher_create(Oid type, Oid collation)
{
	KeyHasher *hasher = palloc0(sizeof(KeyHasher));
	Oid base = getBaseType(type);

	check_stack_depth();
	codec_init(&hasher->codec, base);
	hasher->collation = collation;
	if ((codec_opaque_equality_is_bytewise(base) || base == BITOID || base == VARBITOID) &&
		collation_compares_bytes(collation))
		return hasher;

	hasher->type = lookup_type_cache(base, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC_FINFO);
	if (!OidIsValid(hasher->type->eq_opr))
		return NULL;
	if (OidIsValid(get_element_type(base)))
		return init_elements(hasher, get_element_type(base)) ? hasher : NULL;
	if (hasher->type->typtype == TYPTYPE_COMPOSITE)
		return init_fields(hasher, base) ? hasher : NULL;
	hasher->method = HASH_BY_TYPE;
	return has_lasting_hash(base) ? hasher : NULL;
}

bool
key_hasher_is_plain(const KeyHasher *hasher)
{
	return hasher->method == HASH_PLAIN;
}

static uint64 add_datum(const KeyHasher *hasher, uint64 hash, Datum datum);

static uint64
add_elements(const KeyHasher *hasher, uint64 hash, Datum datum)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(datum), 0, NULL);
	Datum element;
	bool isnull;

	while (array_iterate(elements, &element, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (!isnull)
			hash = add_datum(hasher->parts[0], hash, element);
	}
	return hash;
}

/* A NULL adds nothing, so the type can gain a field. */
static uint64
add_fields(const KeyHasher *hasher, uint64 hash, Datum datum)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(datum);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

	for (int i = 0; i < hasher->fields->natts; i++)
	{
		bool isnull;
		Datum field = heap_getattr(&tuple, i + 1, hasher->fields, &isnull);

		if (!isnull && hasher->parts[i] != NULL)
			hash = add_datum(hasher->parts[i], hash, field);
	}
	return hash;
}

static uint64
add_datum(const KeyHasher *hasher, uint64 hash, Datum datum)
{
	OlapValue value = {.kind = OLAP_VALUE_INTEGER};

	if (hasher->method == HASH_ELEMENTS)
		return add_elements(hasher, hash, datum);
	if (hasher->method == HASH_FIELDS)
		return add_fields(hasher, hash, datum);
	if (hasher->method == HASH_PLAIN)
		codec_encode(&hasher->codec, datum, false, &value);
	else
		value.integer = DatumGetUInt32(
			FunctionCall1Coll(&hasher->type->hash_proc_finfo, hasher->collation, datum));
	return olap_key_hash(hash, &value);
}

uint64
key_hasher_add(const KeyHasher *hasher, uint64 hash, const OlapValue *value)
{
	bool isnull;

	return hasher->method == HASH_PLAIN
			   ? olap_key_hash(hash, value)
			   : add_datum(hasher, hash, codec_decode(&hasher->codec, value, &isnull));
}
