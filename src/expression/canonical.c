#include "expression/canonical.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "expression/collation.h"

typedef struct EnumLabel
{
	Oid oid; /* first, for oid_cmp() */
	int32 position;
} EnumLabel;

struct CanonicalForm
{
	Oid base_type;
	EnumLabel *labels; /* by oid */
	int label_count;
};

Oid
canonical_type(Oid type)
{
	Oid base = getBaseType(type);

	switch (base)
	{
		case JSONBOID:
			return BYTEAOID;
		case INTERVALOID:
			return UUIDOID;
		case BPCHAROID:
			return TEXTOID;
		default:
			return type_is_enum(base) ? INT4OID : InvalidOid;
	}
}

bool
canonical_keeps_equality(Oid type, Oid collation)
{
	Oid form = canonical_type(type);

	return OidIsValid(form) && olap_equality_is_supported(form, -1, collation);
}

bool
canonical_keeps_order(Oid type, Oid collation)
{
	Oid form = canonical_type(type);

	return OidIsValid(form) && olap_order_is_supported(form, collation);
}

/* In one scan, as ALTER TYPE ... ADD VALUE may renumber the labels while the query runs. */
List *
enum_values_in_order(Oid type)
{
	Relation catalog = table_open(EnumRelationId, AccessShareLock);
	Relation index = index_open(EnumTypIdSortOrderIndexId, AccessShareLock);
	List *oids = NIL;
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(type));

	SysScanDesc scan = systable_beginscan_ordered(catalog, index, NULL, 1, &key);

	while (HeapTupleIsValid(tuple = systable_getnext_ordered(scan, ForwardScanDirection)))
		oids = lappend_oid(oids, ((Form_pg_enum) GETSTRUCT(tuple))->oid);
	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
	table_close(catalog, AccessShareLock);
	return oids;
}

static void
read_labels(CanonicalForm *form)
{
	List *oids = enum_values_in_order(form->base_type);

	form->label_count = list_length(oids);
	form->labels = palloc(form->label_count * sizeof(EnumLabel));
	for (int i = 0; i < form->label_count; i++)
		form->labels[i] = (EnumLabel){.oid = list_nth_oid(oids, i), .position = i};
	qsort(form->labels, form->label_count, sizeof(EnumLabel), oid_cmp);
}

CanonicalForm *
canonical_form_create(Oid type)
{
	CanonicalForm *form = palloc0(sizeof(CanonicalForm));

	form->base_type = getBaseType(type);
	if (type_is_enum(form->base_type))
		read_labels(form);
	return form;
}

static Datum
label_position(const CanonicalForm *form, Oid oid)
{
	const EnumLabel *label =
		bsearch(&oid, form->labels, form->label_count, sizeof(EnumLabel), oid_cmp);

	if (label == NULL)
		elog(ERROR, "enum %u has no value %u", form->base_type, oid);
	return Int32GetDatum(label->position);
}

static void
write_jsonb_value(StringInfo buffer, const JsonbValue *value)
{
	pq_sendbyte(buffer, value->type);
	switch (value->type)
	{
		case jbvString:
			pq_sendbytes(buffer, value->val.string.val, value->val.string.len);
			break;
		case jbvNumeric:
			appendStringInfoString(buffer, numeric_normalize(value->val.numeric));
			break;
		case jbvBool:
			pq_sendbyte(buffer, value->val.boolean);
			break;
		case jbvArray:
			pq_sendbyte(buffer, value->val.array.rawScalar);
			break;
		default:
			break;
	}
}

/* An object's keys are stored in one order. A zero byte, which no string holds, ends each token. */
static Datum
jsonb_tokens(Jsonb *document)
{
	JsonbIterator *iterator = JsonbIteratorInit(&document->root);
	JsonbIteratorToken token;
	JsonbValue value;
	StringInfoData buffer;

	pq_begintypsend(&buffer);
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
			pq_sendbyte(&buffer, UCHAR_MAX);
		else
			write_jsonb_value(&buffer, &value);
		pq_sendbyte(&buffer, 0);
	}
	return PointerGetDatum(pq_endtypsend(&buffer));
}

/* PostgreSQL compares a month as 30 days and a day as 24 hours. */
IntervalSpan
interval_span(const Interval *interval)
{
	int64 days =
		(int64) interval->month * DAYS_PER_MONTH + interval->day + interval->time / USECS_PER_DAY;
	int64 rest = interval->time % USECS_PER_DAY;

	if (rest < 0)
	{
		days--;
		rest += USECS_PER_DAY;
	}
	return (IntervalSpan){
		.days = pg_hton64((uint64) days ^ (uint64) PG_INT64_MIN),
		.microseconds = pg_hton64((uint64) rest),
	};
}

static Datum
span_as_uuid(IntervalSpan span)
{
	return PointerGetDatum(memcpy(palloc(UUID_LEN), &span, UUID_LEN));
}

Datum
canonical_datum(const CanonicalForm *form, Datum value)
{
	switch (form->base_type)
	{
		case JSONBOID:
			return jsonb_tokens(DatumGetJsonbP(value));
		case INTERVALOID:
			return span_as_uuid(interval_span(DatumGetIntervalP(value)));
		case BPCHAROID:
			return DirectFunctionCall1(rtrim1, value);
		default:
			return label_position(form, DatumGetObjectId(value));
	}
}
