#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "terms/extract.h"
#include "terms/geo.h"
#include "terms/gin_class.h"

/* A longer text might overflow a tsvector, and that error would keep its segment open for ever. */
#define MAX_VALUE_BYTES (128 * 1024)

static const OlapBytes unknown_terms = {"", 0};

typedef struct Extraction
{
	const TermColumn *column;
	OlapIndexKind index;
	Codec codec;
	const GinClass *class;
	OlapBytes *terms;
	size_t count;
	size_t capacity;
} Extraction;

static void
add_term(Extraction *extraction, OlapBytes term)
{
	if (extraction->count == extraction->capacity)
	{
		extraction->capacity *= 2;
		extraction->terms = repalloc(extraction->terms, extraction->capacity * sizeof(OlapBytes));
	}
	extraction->terms[extraction->count++] = term;
}

static void
add_keys(Extraction *extraction, const GinClass *class, Datum value)
{
	int32 count = 0;
	bool *is_null = NULL;
	const Datum *keys = (Datum *) DatumGetPointer(
		DirectFunctionCall3Coll(class->extract_value, DEFAULT_COLLATION_OID, value,
								PointerGetDatum(&count), PointerGetDatum(&is_null)));

	if (count == 0)
		add_term(extraction, make_term(TERM_NO_KEYS, "", 0));
	for (int i = 0; i < count; i++)
	{
		if (is_null == NULL || !is_null[i])
			add_term(extraction, gin_term(class, keys[i]));
	}
}

static void
add_value(Extraction *extraction, const OlapValue *stored)
{
	const TermColumn *column = extraction->column;
	bool isnull;
	Datum value = codec_decode(&extraction->codec, stored, &isnull);
	OlapPlace place;

	if (isnull)
		add_term(extraction, make_term(TERM_NULL, "", 0));
	else if (extraction->index == OLAP_INDEX_GEO)
		add_term(extraction,
				 geo_place_of(column->type, value, &place) ? geo_term(place) : unknown_terms);
	else if (extraction->index == OLAP_INDEX_TEXT && OidIsValid(column->text_config))
		add_keys(
			extraction, extraction->class,
			DirectFunctionCall2(to_tsvector_byid, ObjectIdGetDatum(column->text_config), value));
	else
		add_keys(extraction, extraction->class, value);
	/* Paths tell {"a": 1, "b": 2} from {"a": 2, "b": 1}, but know nothing of keys alone. */
	if (!isnull && extraction->index == OLAP_INDEX_JSON)
		add_keys(extraction, &gin_jsonb_path_class, value);
}

static const GinClass *
class_of(const TermColumn *column, OlapIndexKind index)
{
	switch (index)
	{
		case OLAP_INDEX_TEXT:
			return &gin_tsvector_class;
		case OLAP_INDEX_TRIGRAM:
			return gin_trigram_class();
		case OLAP_INDEX_JSON:
			return &gin_jsonb_class;
		case OLAP_INDEX_ELEMENTS:
			return gin_array_class(get_element_type(column->type));
		default:
			return NULL;
	}
}

void
terms_extract(const TermColumn *column, OlapExtractTerms *request)
{
	size_t *ends = palloc(request->value_count * sizeof(size_t));
	Extraction extraction = {column, request->index, .class = class_of(column, request->index),
							 .capacity = request->value_count};

	codec_init(&extraction.codec, column->type);
	extraction.terms = palloc(extraction.capacity * sizeof(OlapBytes));
	for (size_t i = 0; i < request->value_count; i++)
	{
		const OlapValue *value = &request->values[i];

		CHECK_FOR_INTERRUPTS();
		if (value->kind == OLAP_VALUE_BYTES && value->size > MAX_VALUE_BYTES)
			add_term(&extraction, unknown_terms);
		else
			add_value(&extraction, value);
		ends[i] = extraction.count;
	}
	request->terms = extraction.terms;
	request->ends = ends;
}
