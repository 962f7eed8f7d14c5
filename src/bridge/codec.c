#include "postgres.h"

#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "bridge/codec.h"
#include "bridge/decimal.h"
#include "bridge/opaque.h"
#include "bridge/varlena.h"

static OlapType
native_type(Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return OLAP_BOOL;
		case INT2OID:
			return OLAP_INT16;
		case INT4OID:
			return OLAP_INT32;
		case INT8OID:
			return OLAP_INT64;
		case FLOAT4OID:
			return OLAP_FLOAT32;
		case FLOAT8OID:
			return OLAP_FLOAT64;
		case NUMERICOID:
			return OLAP_NUMERIC;
		case DATEOID:
			return OLAP_DATE;
		case TIMESTAMPOID:
			return OLAP_TIMESTAMP;
		case TIMESTAMPTZOID:
			return OLAP_TIMESTAMPTZ;
		case TEXTOID:
		case VARCHAROID:
			return OLAP_TEXT;
		case UUIDOID:
			return OLAP_UUID;
		default:
			return OLAP_OPAQUE;
	}
}

OlapType
codec_engine_type(Oid type)
{
	OlapType native = native_type(type);

	return native != OLAP_OPAQUE ? native : native_type(getBaseType(type));
}

bool
codec_supports(Oid type)
{
	if (native_type(type) != OLAP_OPAQUE)
		return true;

	Oid base = getBaseType(type);
	Oid element = get_element_type(base);
	char category;
	bool preferred;

	if (OidIsValid(element))
		return codec_supports(element);
	get_type_category_preferred(base, &category, &preferred);
	return get_typtype(base) != TYPTYPE_PSEUDO && base != GTSVECTOROID &&
		   (category != TYPCATEGORY_INTERNAL || base == CHAROID);
}

bool
codec_opaque_equality_is_bytewise(Oid type)
{
	Oid base = getBaseType(type);
	Oid element = get_element_type(base);

	if (OidIsValid(element))
		return codec_opaque_equality_is_bytewise(element);
	switch (base)
	{
		case BYTEAOID:
		case CHAROID:
		case CIDROID:
		case INETOID:
		case MACADDR8OID:
		case MACADDROID:
		case MONEYOID:
		case NAMEOID:
		case OIDOID:
		case PG_LSNOID:
		case TIMEOID:
		case TIMETZOID:
			return true;
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return false;
		default:
			return native_type(base) != OLAP_OPAQUE || type_is_enum(base);
	}
}

void
codec_init(Codec *codec, Oid type)
{
	codec->type = codec_engine_type(type);
	codec->opaque = codec->type == OLAP_OPAQUE ? opaque_codec_create(getBaseType(type)) : NULL;
}

static inline OlapValue
integer_value(int64 integer)
{
	return (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = integer};
}

static inline OlapValue
bytes_value(OlapBytes bytes)
{
	return (OlapValue){.kind = OLAP_VALUE_BYTES, .data = bytes.data, .size = (uint32) bytes.size};
}

void
codec_encode(const Codec *codec, Datum datum, bool isnull, OlapValue *value)
{
	*value = (OlapValue){.kind = OLAP_VALUE_NULL};
	if (isnull)
		return;
	switch (codec->type)
	{
		case OLAP_BOOL:
			*value = integer_value(DatumGetBool(datum));
			break;
		case OLAP_INT16:
			*value = integer_value(DatumGetInt16(datum));
			break;
		case OLAP_INT32:
		case OLAP_DATE:
			*value = integer_value(DatumGetInt32(datum));
			break;
		case OLAP_INT64:
		case OLAP_TIMESTAMP:
		case OLAP_TIMESTAMPTZ:
			*value = integer_value(DatumGetInt64(datum));
			break;
		case OLAP_FLOAT32:
			*value = (OlapValue){.kind = OLAP_VALUE_FLOAT, .real = DatumGetFloat4(datum)};
			break;
		case OLAP_FLOAT64:
			*value = (OlapValue){.kind = OLAP_VALUE_FLOAT, .real = DatumGetFloat8(datum)};
			break;
		case OLAP_NUMERIC:
			decimal_encode(datum, value);
			break;
		case OLAP_TEXT:
			*value = bytes_value(varlena_bytes(datum));
			break;
		case OLAP_UUID:
			*value = bytes_value((OlapBytes){DatumGetPointer(datum), UUID_LEN});
			break;
		case OLAP_OPAQUE:
			*value = bytes_value(opaque_encode(codec->opaque, datum));
			break;
	}
}

void
codec_report_damage(void)
{
	ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("a stored value of an olap table does not fit its column's type")));
}

/* The last eight bytes. A shorter text has some twice, or is filled up from `filler`. */
static inline uint64
last_word(OlapBytes text, uint64 filler)
{
	const uint8 *bytes = (const uint8 *) text.data;
	uint64 word = filler;
	uint32 halves[2];

	if (text.size >= sizeof(word))
		memcpy(&word, bytes + text.size - sizeof(word), sizeof(word));
	else if (text.size >= sizeof(uint32))
	{
		memcpy(&halves[0], bytes, sizeof(uint32));
		memcpy(&halves[1], bytes + text.size - sizeof(uint32), sizeof(uint32));
		word = (uint64) halves[0] << 32 | halves[1];
	}
	else if (text.size > 0)
		word = filler << 24 | bytes[0] << 16 | bytes[text.size / 2] << 8 | bytes[text.size - 1];
	return word;
}

void
codec_verify_text(OlapBytes text)
{
	const uint64 ones = UINT64CONST(0x0101010101010101);
	uint64 suspect = 0;
	uint64 word;

	/* A zero wraps around, so the bytes' high bits end up clear only for plain ASCII. */
	for (size_t done = 0; done + sizeof(word) < text.size; done += sizeof(word))
	{
		memcpy(&word, text.data + done, sizeof(word));
		suspect |= word | (word - ones);
	}
	word = last_word(text, ones);
	suspect |= word | (word - ones);
	if ((suspect & (ones * HIGHBIT)) != 0)
		pg_verifymbstr(text.data, (int) text.size, false);
}

static Datum
decode_integer(OlapType type, int64 integer)
{
	switch (type)
	{
		case OLAP_BOOL:
			return BoolGetDatum(integer != 0);
		case OLAP_INT16:
			return Int16GetDatum((int16) integer);
		case OLAP_INT32:
		case OLAP_DATE:
			return Int32GetDatum((int32) integer);
		case OLAP_INT64:
		case OLAP_TIMESTAMP:
		case OLAP_TIMESTAMPTZ:
			return Int64GetDatum(integer);
		default:
			codec_report_damage();
	}
}

static Datum
decode_bytes(const Codec *codec, OlapBytes bytes)
{
	switch (codec->type)
	{
		case OLAP_TEXT:
			codec_verify_text(bytes);
			return varlena_from_bytes(bytes);
		case OLAP_NUMERIC:
			return DirectFunctionCall3(numeric_in,
									   CStringGetDatum(pnstrdup(bytes.data, bytes.size)),
									   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
		case OLAP_UUID:
			if (bytes.size != UUID_LEN)
				codec_report_damage();
			return PointerGetDatum(memcpy(palloc(UUID_LEN), bytes.data, UUID_LEN));
		case OLAP_OPAQUE:
			return opaque_decode(codec->opaque, bytes);
		default:
			codec_report_damage();
	}
}

Datum
codec_decode(const Codec *codec, const OlapValue *value, bool *isnull)
{
	*isnull = value->kind == OLAP_VALUE_NULL;
	switch (value->kind)
	{
		case OLAP_VALUE_NULL:
			return (Datum) 0;
		case OLAP_VALUE_INTEGER:
			return decode_integer(codec->type, value->integer);
		case OLAP_VALUE_FLOAT:
			if (codec->type == OLAP_FLOAT64)
				return Float8GetDatum(value->real);
			if (codec->type == OLAP_FLOAT32)
				return Float4GetDatum((float4) value->real);
			break;
		case OLAP_VALUE_DECIMAL:
			if (codec->type == OLAP_NUMERIC && value->scale <= OLAP_MAX_DECIMAL_SCALE)
				return decimal_decode(value->integer, value->scale);
			break;
		case OLAP_VALUE_BYTES:
			return decode_bytes(codec,
								(OlapBytes){value->size > 0 ? value->data : "", value->size});
		default:
			break;
	}
	codec_report_damage();
}

/* The kind in one byte; then nothing, eight bytes, a scale and eight bytes, or a size and bytes. */
void
codec_write_value(StringInfo buffer, const OlapValue *value)
{
	pq_sendbyte(buffer, value->kind);
	if (value->kind == OLAP_VALUE_DECIMAL)
		pq_sendbyte(buffer, value->scale);
	if (value->kind == OLAP_VALUE_BYTES)
	{
		pq_sendint32(buffer, value->size);
		pq_sendbytes(buffer, value->data, (int) value->size);
	}
	else if (value->kind != OLAP_VALUE_NULL)
		pq_sendint64(buffer, value->integer);
}

void
codec_read_value(StringInfo buffer, OlapValue *value)
{
	*value = (OlapValue){.kind = (uint8) pq_getmsgbyte(buffer)};
	if (value->kind == OLAP_VALUE_DECIMAL)
		value->scale = (uint8) pq_getmsgbyte(buffer);
	if (value->kind == OLAP_VALUE_BYTES)
	{
		value->size = pq_getmsgint(buffer, sizeof(uint32));
		value->data = pq_getmsgbytes(buffer, (int) value->size);
	}
	else if (value->kind != OLAP_VALUE_NULL)
		value->integer = pq_getmsgint64(buffer);
}
