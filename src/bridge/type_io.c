#include "postgres.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "bridge/codec.h"
#include "bridge/type_io.h"
#include "bridge/varlena.h"

/* The first byte of a value. A type may gain a binary form after values were stored as text. */
#define TAG_BINARY 'b'
#define TAG_TEXT 't'
#define TAG_REFERENCE 'r'

typedef struct ReferenceType
{
	Oid type;
	PGFunction find; /* returns NULL for an unknown name */
} ReferenceType;

static const ReferenceType reference_types[] = {
	{REGCLASSOID, to_regclass},
	{REGCOLLATIONOID, to_regcollation},
	{REGCONFIGOID, NULL},
	{REGDICTIONARYOID, NULL},
	{REGNAMESPACEOID, to_regnamespace},
	{REGOPERATOROID, to_regoperator},
	{REGOPEROID, to_regoper},
	{REGPROCEDUREOID, to_regprocedure},
	{REGPROCOID, to_regproc},
	{REGROLEOID, to_regrole},
	{REGTYPEOID, to_regtype},
};

static const char *const text_settings[][2] = {
	{"datestyle", "ISO, YMD"},     {"intervalstyle", "postgres"}, {"extra_float_digits", "3"},
	{"search_path", "pg_catalog"}, {"bytea_output", "hex"},       {"lc_monetary", "C"},
	{"timezone", "UTC"},           {"array_nulls", "on"},
};

struct TypeIo
{
	Oid parameter;
	Oid input;
	Oid output;
	bool has_binary;
	FmgrInfo send;
	FmgrInfo receive;
	const ReferenceType *reference;
};

TypeIo *
type_io_create(Oid type)
{
	TypeIo *io = palloc0(sizeof(TypeIo));
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);

	Form_pg_type form = (Form_pg_type) GETSTRUCT(tuple);

	io->parameter = getTypeIOParam(tuple);
	io->input = form->typinput;
	io->output = form->typoutput;
	/* The two vector types cannot receive the empty value that they send. */
	io->has_binary = OidIsValid(form->typsend) && OidIsValid(form->typreceive) &&
					 type != INT2VECTOROID && type != OIDVECTOROID;
	if (io->has_binary)
	{
		fmgr_info(form->typsend, &io->send);
		fmgr_info(form->typreceive, &io->receive);
	}
	ReleaseSysCache(tuple);

	for (size_t i = 0; i < lengthof(reference_types); i++)
	{
		if (reference_types[i].type == type)
			io->reference = &reference_types[i];
	}
	return io;
}

/* Undone by AtEOXact_GUC() with the result, or by an abort. */
static int
pin_text_settings(void)
{
	int level = NewGUCNestLevel();

	for (size_t i = 0; i < lengthof(text_settings); i++)
		set_config_option(text_settings[i][0], text_settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
	return level;
}

static Datum
send_or_receive(TypeIo *io, Datum to_send, StringInfo to_receive)
{
	if (to_receive != NULL)
		return ReceiveFunctionCall(&io->receive, to_receive, io->parameter, -1);
	return PointerGetDatum(SendFunctionCall(&io->send, to_send));
}

/* Binary forms hold text in the client's encoding, so for this call that is the database's. */
static Datum
call_binary(TypeIo *io, Datum to_send, StringInfo to_receive)
{
	int client_encoding = pg_get_client_encoding();
	Datum result;

	if (client_encoding == GetDatabaseEncoding())
		return send_or_receive(io, to_send, to_receive);

	SetClientEncoding(GetDatabaseEncoding());
	PG_TRY();
	{
		result = send_or_receive(io, to_send, to_receive);
	}
	PG_FINALLY();
	{
		SetClientEncoding(client_encoding);
	}
	PG_END_TRY();
	return result;
}

static void
write_text(const TypeIo *io, Datum datum, StringInfo buffer)
{
	int level = pin_text_settings();

	appendStringInfoString(buffer, OidOutputFunctionCall(io->output, datum));
	AtEOXact_GUC(true, level);
}

OlapBytes
type_io_write(TypeIo *io, Datum datum)
{
	StringInfoData buffer;

	initStringInfo(&buffer);
	if (io->has_binary && io->reference == NULL)
	{
		OlapBytes sent = varlena_bytes(call_binary(io, datum, NULL));

		pq_sendbyte(&buffer, TAG_BINARY);
		pq_sendbytes(&buffer, sent.data, (int) sent.size);
		return (OlapBytes){buffer.data, buffer.len};
	}

	pq_sendbyte(&buffer, io->reference != NULL ? TAG_REFERENCE : TAG_TEXT);
	if (io->reference != NULL)
	{
		pq_sendint64(&buffer, GetSystemIdentifier());
		pq_sendint32(&buffer, MyDatabaseId);
		pq_sendint32(&buffer, DatumGetObjectId(datum));
	}
	write_text(io, datum, &buffer);
	return (OlapBytes){buffer.data, buffer.len};
}

static char *
read_rest_as_text(StringInfo buffer)
{
	char *text = buffer->data + buffer->cursor;

	codec_verify_text((OlapBytes){text, buffer->len - buffer->cursor});
	buffer->cursor = buffer->len;
	return text;
}

static Datum
parse_text(const TypeIo *io, char *text)
{
	int level = pin_text_settings();
	Datum datum = OidInputFunctionCall(io->input, text, io->parameter, -1);

	AtEOXact_GUC(true, level);
	return datum;
}

/* A reg* value that names no object is printed as its number, or as a dash. */
static bool
is_name(const char *printed)
{
	return !isdigit((unsigned char) printed[0]) && strcmp(printed, "-") != 0;
}

static Datum
read_reference(const TypeIo *io, StringInfo buffer)
{
	uint64 cluster = (uint64) pq_getmsgint64(buffer);
	Oid database = pq_getmsgint(buffer, sizeof(Oid));
	Datum oid = ObjectIdGetDatum(pq_getmsgint(buffer, sizeof(Oid)));
	char *name = read_rest_as_text(buffer);
	bool written_here = cluster == GetSystemIdentifier() && database == MyDatabaseId;

	if (!is_name(name) || (written_here && is_name(OidOutputFunctionCall(io->output, oid))))
		return oid;
	if (io->reference->find == NULL)
		return parse_text(io, name);

	LOCAL_FCINFO(call, 1);

	InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){.value = CStringGetTextDatum(name)};

	int level = pin_text_settings();
	Datum found = io->reference->find(call);

	AtEOXact_GUC(true, level);
	return call->isnull ? oid : found;
}

/* Some receive functions, such as those of PostGIS, read from the start and not from the cursor. */
static Datum
receive_rest(TypeIo *io, StringInfo buffer)
{
	StringInfoData rest = {.data = buffer->data + buffer->cursor,
						   .len = buffer->len - buffer->cursor,
						   .maxlen = buffer->maxlen - buffer->cursor};
	Datum datum = call_binary(io, (Datum) 0, &rest);

	buffer->cursor += rest.cursor;
	return datum;
}

Datum
type_io_read(TypeIo *io, StringInfo buffer)
{
	int tag = pq_getmsgbyte(buffer);

	if (tag == TAG_BINARY && io->has_binary)
		return receive_rest(io, buffer);
	if (tag == TAG_REFERENCE && io->reference != NULL)
		return read_reference(io, buffer);
	if (tag != TAG_TEXT)
		codec_report_damage();
	return parse_text(io, read_rest_as_text(buffer));
}
