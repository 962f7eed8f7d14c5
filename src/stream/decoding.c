#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "pgtime.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "bridge/error.h"
#include "store/options.h"
#include "stream/decoding.h"

typedef struct DecodedColumn
{
	const FormData_pg_attribute *attribute;
	bool has_default;
	bool is_domain;
	Codec codec;
	FmgrInfo input;
	Oid input_parameter;
	void *domain_cache;
} DecodedColumn;

struct Decoding
{
	MemoryContext memory;
	MemoryContextCallback cleanup;
	OlapDecoder *decoder;
	int column_count;
	DecodedColumn *columns;
	bool has_domain;
	const DecodedColumn *converting;
};

static const char *
to_utf8(const char *text)
{
	return text == NULL ? NULL : pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}

char *
text_from_engine(const char *utf8)
{
	char *text = pstrdup(utf8);

	if (GetDatabaseEncoding() == PG_UTF8 && pg_verifymbstr(text, (int) strlen(text), true))
		return text;
	for (char *c = text; *c != '\0'; c++)
	{
		if (IS_HIGHBIT_SET(*c))
			*c = '?';
	}
	return text;
}

static void
describe_typmod(OlapStreamColumn *column, int32 typmod)
{
	column->precision = -1;
	if (typmod < 0)
		return;
	if (column->type == OLAP_TEXT)
		column->precision = typmod - VARHDRSZ;
	else if (column->type == OLAP_NUMERIC)
	{
		/* As in numeric.c: the precision above an 11-bit signed scale. */
		column->precision = (typmod - VARHDRSZ) >> 16;
		column->scale = (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;
	}
	else
		column->precision = typmod;
}

static void
describe_type(OlapStreamColumn *column, Oid type, int32 typmod)
{
	type = getBaseTypeAndTypmod(type, &typmod);
	if (OidIsValid(get_element_type(type)) && get_array_type(get_element_type(type)) == type)
	{
		int16 length;
		bool by_value;
		char alignment;
		Oid parameter;
		Oid function;

		get_type_io_data(get_element_type(type), IOFunc_input, &length, &by_value, &alignment,
						 &column->array_delimiter, &parameter, &function);
		type = getBaseTypeAndTypmod(get_element_type(type), &typmod);
	}
	column->type = codec_engine_type(type);
	describe_typmod(column, typmod);
	if (type == JSONOID || type == JSONBOID)
		column->syntax = OLAP_SYNTAX_JSON;
	else if (type == BYTEAOID)
		column->syntax = OLAP_SYNTAX_BYTEA;
}

static OlapStreamColumn
describe_column(const FormData_pg_attribute *attribute, List *options)
{
	/* In the order of OlapTimeUnit. */
	static const char *const units[] = {"days", "s", "ms", "us", "ns", NULL};
	const char *unit = option_find(options, "time_unit");
	OlapStreamColumn column = {0};

	if (!attribute->attgenerated)
		column.name = to_utf8(NameStr(attribute->attname));
	column.source = to_utf8(option_find(options, "source"));
	if (unit != NULL)
		column.time_unit = OLAP_TIME_UNIT_DAYS + option_parse_choice("time_unit", unit, units);
	describe_type(&column, attribute->atttypid, attribute->atttypmod);
	return column;
}

static void
prepare_column(DecodedColumn *column, Relation relation, AttrNumber attnum)
{
	Oid input;

	column->attribute = TupleDescAttr(RelationGetDescr(relation), attnum - 1);
	column->has_default = build_column_default(relation, attnum) != NULL;
	column->is_domain = get_typtype(column->attribute->atttypid) == TYPTYPE_DOMAIN;
	codec_init(&column->codec, column->attribute->atttypid);
	getTypeInputInfo(column->attribute->atttypid, &input, &column->input_parameter);
	fmgr_info(input, &column->input);
}

static void
destroy_decoder(void *decoder)
{
	olap_decoder_destroy(decoder);
}

Decoding *
decoding_create(Relation relation, const Table *table)
{
	int count = table->engine.column_count;
	Decoding *decoding = palloc0(sizeof(Decoding));
	OlapStreamColumn *described = palloc(sizeof(OlapStreamColumn) * count);
	long zone_offset;
	OlapDecoderOptions options = {
		.columns = described,
		.column_count = count,
		.zone_is_utc = pg_get_timezone_offset(session_timezone, &zone_offset) && zone_offset == 0,
		.database_is_utf8 = GetDatabaseEncoding() == PG_UTF8,
	};
	OlapError error;

	decoding->memory = CurrentMemoryContext;
	decoding->column_count = count;
	decoding->columns = palloc0(sizeof(DecodedColumn) * count);
	for (int i = 0; i < count; i++)
	{
		prepare_column(&decoding->columns[i], relation, table->columns[i].attnum);
		described[i] = describe_column(decoding->columns[i].attribute, table->columns[i].options);
		decoding->has_domain |= decoding->columns[i].is_domain;
	}
	decoding->decoder = olap_json_decoder_create(&options, &error);
	if (decoding->decoder == NULL)
		raise_engine_error(&error);
	decoding->cleanup = (MemoryContextCallback){.func = destroy_decoder, .arg = decoding->decoder};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &decoding->cleanup);
	return decoding;
}

void
decoding_run(Decoding *decoding, const OlapMessage *messages, size_t count,
			 OlapDecodedMessage *results)
{
	OlapError error;

	if (!olap_decode(decoding->decoder, messages, count, results, &error))
		raise_engine_error(&error);
}

int
decoding_count_missing(const Decoding *decoding, const OlapDecodedMessage *message)
{
	int count = 0;

	if (message->outcome != OLAP_DECODED_UNFINISHED)
		return 0;
	for (int i = 0; i < decoding->column_count; i++)
		count += message->row[i].kind == OLAP_VALUE_MISSING;
	return count;
}

bool
decoding_settle(const Decoding *decoding, OlapDecodedMessage *message)
{
	if (decoding->has_domain)
		return false;
	for (int i = 0; i < decoding->column_count; i++)
	{
		const DecodedColumn *column = &decoding->columns[i];
		OlapValue *value = &message->row[i];

		if (value->kind == OLAP_VALUE_MISSING && !column->has_default)
			value->kind = OLAP_VALUE_NULL;
		if (value->kind >= OLAP_VALUE_MISSING ||
			(value->kind == OLAP_VALUE_NULL && column->attribute->attnotnull))
			return false;
	}
	return true;
}

/* The input functions of these two cut what is too long, without a word. */
static void
refuse_truncation(Oid type, const char *text)
{
	if ((type == NAMEOID && strlen(text) >= NAMEDATALEN) ||
		(type == CHAROID && strlen(text) > 1 && text[0] != '\\'))
		ereport(ERROR, errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION),
				errmsg("value too long for type %s", format_type_be(type)));
}

static Datum
to_datum(const Decoding *decoding, DecodedColumn *column, const OlapValue *value, bool *isnull)
{
	if (value->kind == OLAP_VALUE_UNPARSED)
	{
		char *text =
			pg_any_to_server(pnstrdup(value->data, value->size), (int) value->size, PG_UTF8);

		refuse_truncation(column->attribute->atttypid, text);
		*isnull = false;
		return InputFunctionCall(&column->input, text, column->input_parameter,
								 column->attribute->atttypmod);
	}

	Datum datum = (Datum) 0;

	*isnull = true;
	if (value->kind != OLAP_VALUE_MISSING)
		datum = codec_decode(&column->codec, value, isnull);
	if (column->is_domain)
		domain_check(datum, *isnull, column->attribute->atttypid, &column->domain_cache,
					 decoding->memory);
	return datum;
}

void
decoding_to_datums(Decoding *decoding, const OlapValue *row, Datum *values, bool *nulls,
				   bool *given)
{
	for (int i = 0; i < decoding->column_count; i++)
	{
		DecodedColumn *column = &decoding->columns[i];
		int at = column->attribute->attnum - 1;

		if (column->attribute->attgenerated ||
			(row[i].kind == OLAP_VALUE_MISSING && column->has_default))
			continue;
		decoding->converting = column;
		values[at] = to_datum(decoding, column, &row[i], &nulls[at]);
		given[at] = true;
	}
	decoding->converting = NULL;
}

const char *
decoding_failed_column(const Decoding *decoding)
{
	return decoding->converting == NULL ? NULL : NameStr(decoding->converting->attribute->attname);
}
