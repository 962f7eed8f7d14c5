/* The comparisons run on the engine's threads, on stored bytes that may be damaged. */
#include "expression/opaque_order.h"

#include "catalog/pg_type_d.h"
#include "port/pg_bswap.h"
#include "utils/lsyscache.h"

#include "bridge/codec.h"
#include "expression/canonical.h"
#include "expression/collation.h"

typedef struct EncodedLabel
{
	OlapBytes bytes;
	int position;
} EncodedLabel;

typedef struct EncodedLabels
{
	EncodedLabel *items; /* by their bytes */
	int count;
} EncodedLabels;

static OlapBytes
without_padding(OlapBytes text)
{
	while (text.size > 0 && text.data[text.size - 1] == ' ')
		text.size--;
	return text;
}

static int
compare_padded(const void *state, OlapBytes left, OlapBytes right)
{
	const OlapCollation *collation = state;
	int order = collation != NULL ? collation->compare(collation->state, without_padding(left),
													   without_padding(right))
								  : compare_bytes(without_padding(left), without_padding(right));

	return order != 0 ? order : compare_bytes(left, right);
}

/* An encoded interval ends with what interval_send() wrote. */
static IntervalSpan
span_of_encoded(OlapBytes bytes)
{
	struct
	{
		uint64 time;
		uint32 day;
		uint32 month;
	} sent = {0};

	if (bytes.size >= sizeof(sent))
		memcpy(&sent, bytes.data + bytes.size - sizeof(sent), sizeof(sent));
	return interval_span(&(Interval){
		.time = (int64) pg_ntoh64(sent.time),
		.day = (int32) pg_ntoh32(sent.day),
		.month = (int32) pg_ntoh32(sent.month),
	});
}

static int
compare_intervals(const void *state, OlapBytes left, OlapBytes right)
{
	IntervalSpan left_span = span_of_encoded(left);
	IntervalSpan right_span = span_of_encoded(right);
	int order = memcmp(&left_span, &right_span, sizeof(IntervalSpan));

	return order != 0 ? order : compare_bytes(left, right);
}

static int
compare_label_bytes(const void *left, const void *right)
{
	return compare_bytes(((const EncodedLabel *) left)->bytes,
						 ((const EncodedLabel *) right)->bytes);
}

static EncodedLabels *
encode_labels(Oid type)
{
	List *oids = enum_values_in_order(type);
	EncodedLabels *labels = palloc(sizeof(EncodedLabels));
	Codec codec;
	OlapValue value;

	codec_init(&codec, type);
	labels->count = list_length(oids);
	labels->items = palloc(labels->count * sizeof(EncodedLabel));
	for (int i = 0; i < labels->count; i++)
	{
		codec_encode(&codec, ObjectIdGetDatum(list_nth_oid(oids, i)), false, &value);
		labels->items[i] = (EncodedLabel){.bytes = {value.data, value.size}, .position = i};
	}
	qsort(labels->items, labels->count, sizeof(EncodedLabel), compare_label_bytes);
	return labels;
}

static int
position_of_encoded(const EncodedLabels *labels, OlapBytes bytes)
{
	const EncodedLabel *label = bsearch(&(EncodedLabel){.bytes = bytes}, labels->items,
										labels->count, sizeof(EncodedLabel), compare_label_bytes);

	return label != NULL ? label->position : labels->count;
}

static int
compare_labels(const void *labels, OlapBytes left, OlapBytes right)
{
	int order = position_of_encoded(labels, left) - position_of_encoded(labels, right);

	return order != 0 ? order : compare_bytes(left, right);
}

const OlapCollation *
olap_value_order(Oid type, Oid collation)
{
	if (olap_order_is_supported(type, collation))
		return olap_collation(collation);

	Oid base = getBaseType(type);
	OlapCollation *order = palloc(sizeof(OlapCollation));

	if (base == BPCHAROID)
		*order = (OlapCollation){compare_padded, olap_collation(collation)};
	else if (base == INTERVALOID)
		*order = (OlapCollation){compare_intervals, NULL};
	else
		*order = (OlapCollation){compare_labels, encode_labels(base)};
	return order;
}
