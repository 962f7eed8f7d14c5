#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "bridge/error.h"
#include "stream/decoder_options.h"
#include "stream/decoding.h"

/* How long a new schema may hold up a worker's other streams. */
#define WORKER_PATIENCE_MS 100
/* How long its own stream waits for it before that counts as a failure. */
#define STREAM_PATIENCE_MS 2000
#define SCHEMA_POLL_MICROS 1000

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
	const PrimaryKey *key;
	int column_count;
	DecodedColumn *columns;
	bool has_domain;
	const DecodedColumn *converting;
};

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
decoding_create(Relation relation, const Table *table, const StreamConfig *config)
{
	int count = table->engine.column_count;
	Decoding *decoding = palloc0(sizeof(Decoding));
	OlapDecoderOptions options = decoder_options_for(relation, table, config);
	OlapError error;

	decoding->memory = CurrentMemoryContext;
	decoding->key = table->key;
	decoding->column_count = count;
	decoding->columns = palloc0(sizeof(DecodedColumn) * count);
	for (int i = 0; i < count; i++)
	{
		prepare_column(&decoding->columns[i], relation, table->columns[i].attnum);
		decoding->has_domain |= decoding->columns[i].is_domain;
	}
	decoding->decoder = olap_decoder_create(&options, &error);
	if (decoding->decoder == NULL)
		raise_engine_error(&error);
	decoding->cleanup = (MemoryContextCallback){.func = destroy_decoder, .arg = decoding->decoder};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &decoding->cleanup);
	return decoding;
}

bool
decoding_look_ahead(Decoding *decoding, const OlapMessage *messages, size_t count)
{
	int64 patience = MyBackendType == B_BG_WORKER ? WORKER_PATIENCE_MS : PG_INT64_MAX;
	OlapError error;

	if (!olap_decoder_request_schemas(decoding->decoder, messages, count, &error))
		raise_engine_error(&error);
	while (olap_decoder_awaits_schemas(decoding->decoder, patience))
	{
		CHECK_FOR_INTERRUPTS();
		pg_usleep(SCHEMA_POLL_MICROS);
	}
	return !olap_decoder_awaits_schemas(decoding->decoder, STREAM_PATIENCE_MS);
}

void
decoding_run(Decoding *decoding, const OlapMessage *messages, size_t count,
			 OlapDecodedMessage *results)
{
	OlapError error;

	decoding_look_ahead(decoding, messages, count);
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

static Datum
to_datum(const Decoding *decoding, DecodedColumn *column, const OlapValue *value, bool *isnull)
{
	if (value->kind == OLAP_VALUE_UNPARSED)
	{
		char *text =
			pg_any_to_server(pnstrdup(value->data, value->size), (int) value->size, PG_UTF8);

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

		if (column->attribute->attgenerated || row[i].kind == OLAP_VALUE_UNCHANGED ||
			(row[i].kind == OLAP_VALUE_MISSING && column->has_default))
			continue;
		decoding->converting = column;
		values[at] = to_datum(decoding, column, &row[i], &nulls[at]);
		given[at] = true;
	}
	decoding->converting = NULL;
}

void
decoding_key_to_datums(Decoding *decoding, const OlapValue *row, Datum *values, bool *nulls)
{
	for (int i = 0; i < decoding->key->column_count; i++)
	{
		int position = decoding->key->columns[i];
		DecodedColumn *column = &decoding->columns[position];
		int at = column->attribute->attnum - 1;

		decoding->converting = column;
		values[at] = to_datum(decoding, column, &row[position], &nulls[at]);
	}
	decoding->converting = NULL;
}

const char *
decoding_failed_column(const Decoding *decoding)
{
	return decoding->converting == NULL ? NULL : NameStr(decoding->converting->attribute->attname);
}
