#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "bridge/codec.h"
#include "bridge/opaque.h"
#include "bridge/type_io.h"
#include "bridge/varlena.h"

typedef enum OpaqueForm
{
	FORM_BYTES,     /* the varlena's contents */
	FORM_TEXT,      /* the same, which are text */
	FORM_ARRAY,     /* int32 dimensions, int32 length and lower bound of each, then the values */
	FORM_COMPOSITE, /* the values of the fields, up to the last that is not NULL */
	FORM_TYPE_IO,   /* see type_io.h */
} OpaqueForm;

struct OpaqueCodec
{
	OpaqueForm form;
	Codec *parts; /* an array's element, or a composite's attributes */
	TupleDesc fields;
	Oid element_type;
	int16 element_length;
	bool element_by_value;
	char element_alignment;
	TypeIo *io;
};

static void
init_array(OpaqueCodec *codec, Oid element_type)
{
	codec->form = FORM_ARRAY;
	codec->element_type = element_type;
	get_typlenbyvalalign(element_type, &codec->element_length, &codec->element_by_value,
						 &codec->element_alignment);
	codec->parts = palloc(sizeof(Codec));
	codec_init(codec->parts, element_type);
}

static void
init_composite(OpaqueCodec *codec, Oid type)
{
	codec->form = FORM_COMPOSITE;
	codec->fields = lookup_rowtype_tupdesc_copy(type, -1);
	codec->parts = palloc(codec->fields->natts * sizeof(Codec));
	for (int i = 0; i < codec->fields->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(codec->fields, i);

		if (!field->attisdropped)
			codec_init(&codec->parts[i], field->atttypid);
	}
}

OpaqueCodec *
opaque_codec_create(Oid type)
{
	OpaqueCodec *codec = palloc0(sizeof(OpaqueCodec));
	Oid element_type = get_element_type(type);

	check_stack_depth();
	if (type == BYTEAOID)
		codec->form = FORM_BYTES;
	else if (type == BPCHAROID || type == JSONOID || type == XMLOID)
		codec->form = FORM_TEXT;
	else if (OidIsValid(element_type) && get_array_type(element_type) == type)
		init_array(codec, element_type);
	else if (get_typtype(type) == TYPTYPE_COMPOSITE)
		init_composite(codec, type);
	else
	{
		codec->form = FORM_TYPE_IO;
		codec->io = type_io_create(type);
	}
	return codec;
}

static void
write_part(StringInfo buffer, const Codec *codec, Datum datum, bool isnull)
{
	OlapValue value;

	CHECK_FOR_INTERRUPTS();
	codec_encode(codec, datum, isnull, &value);
	codec_write_value(buffer, &value);
}

static Datum
read_part(StringInfo buffer, const Codec *codec, bool *isnull)
{
	OlapValue value;

	CHECK_FOR_INTERRUPTS();
	codec_read_value(buffer, &value);
	return codec_decode(codec, &value, isnull);
}

static void
write_array(const OpaqueCodec *codec, Datum datum, StringInfo buffer)
{
	ArrayType *array = DatumGetArrayTypeP(datum);
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(array, ARR_ELEMTYPE(array), codec->element_length, codec->element_by_value,
					  codec->element_alignment, &elements, &nulls, &count);
	pq_sendint32(buffer, ARR_NDIM(array));
	for (int i = 0; i < ARR_NDIM(array); i++)
	{
		pq_sendint32(buffer, ARR_DIMS(array)[i]);
		pq_sendint32(buffer, ARR_LBOUND(array)[i]);
	}
	for (int i = 0; i < count; i++)
		write_part(buffer, codec->parts, elements[i], nulls[i]);
}

static Datum
read_array(const OpaqueCodec *codec, StringInfo buffer)
{
	int dimensions = (int) pq_getmsgint(buffer, sizeof(int32));
	int lengths[MAXDIM];
	int lower_bounds[MAXDIM];

	if (dimensions < 0 || dimensions > MAXDIM)
		codec_report_damage();
	for (int i = 0; i < dimensions; i++)
	{
		lengths[i] = (int) pq_getmsgint(buffer, sizeof(int32));
		lower_bounds[i] = (int) pq_getmsgint(buffer, sizeof(int32));
	}

	int count = ArrayGetNItems(dimensions, lengths);

	if (count > buffer->len - buffer->cursor)
		codec_report_damage();

	Datum *elements = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	for (int i = 0; i < count; i++)
		elements[i] = read_part(buffer, codec->parts, &nulls[i]);
	return PointerGetDatum(construct_md_array(elements, nulls, dimensions, lengths, lower_bounds,
											  codec->element_type, codec->element_length,
											  codec->element_by_value, codec->element_alignment));
}

static void
write_composite(const OpaqueCodec *codec, Datum datum, StringInfo buffer)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(datum);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	int count = codec->fields->natts;
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	heap_deform_tuple(&tuple, codec->fields, values, nulls);
	while (count > 0 && nulls[count - 1])
		count--;
	for (int i = 0; i < count; i++)
	{
		if (!TupleDescAttr(codec->fields, i)->attisdropped)
			write_part(buffer, &codec->parts[i], values[i], nulls[i]);
	}
}

static Datum
read_composite(const OpaqueCodec *codec, StringInfo buffer)
{
	int count = codec->fields->natts;
	Datum *values = palloc0(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	for (int i = 0; i < count; i++)
	{
		nulls[i] = true;
		if (!TupleDescAttr(codec->fields, i)->attisdropped && buffer->cursor < buffer->len)
			values[i] = read_part(buffer, &codec->parts[i], &nulls[i]);
	}
	return HeapTupleGetDatum(heap_form_tuple(codec->fields, values, nulls));
}

OlapBytes
opaque_encode(OpaqueCodec *codec, Datum datum)
{
	StringInfoData buffer;

	if (codec->form == FORM_BYTES || codec->form == FORM_TEXT)
		return varlena_bytes(datum);
	if (codec->form == FORM_TYPE_IO)
		return type_io_write(codec->io, datum);

	check_stack_depth();
	initStringInfo(&buffer);
	if (codec->form == FORM_ARRAY)
		write_array(codec, datum, &buffer);
	else
		write_composite(codec, datum, &buffer);
	return (OlapBytes){buffer.data, buffer.len};
}

Datum
opaque_decode(OpaqueCodec *codec, OlapBytes bytes)
{
	if (codec->form == FORM_TEXT)
		codec_verify_text(bytes);
	if (codec->form == FORM_BYTES || codec->form == FORM_TEXT)
		return varlena_from_bytes(bytes);

	/* Receive functions expect a terminator, and may write to their input. */
	StringInfoData buffer = {.data = palloc(bytes.size + 1), .len = (int) bytes.size};
	Datum datum;

	buffer.maxlen = buffer.len + 1;
	memcpy(buffer.data, bytes.data, bytes.size);
	buffer.data[buffer.len] = '\0';

	check_stack_depth();
	if (codec->form == FORM_ARRAY)
		datum = read_array(codec, &buffer);
	else if (codec->form == FORM_COMPOSITE)
		datum = read_composite(codec, &buffer);
	else
		datum = type_io_read(codec->io, &buffer);
	if (buffer.cursor != buffer.len)
		codec_report_damage();
	return datum;
}
