#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "bridge/varlena.h"
#include "terms/gin_class.h"

const GinClass gin_tsvector_class = {gin_extract_tsvector, gin_extract_tsquery,
									 gin_tsquery_triconsistent, TERM_KEY, .has_text_keys = true};
const GinClass gin_jsonb_class = {gin_extract_jsonb, gin_extract_jsonb_query,
								  gin_triconsistent_jsonb, TERM_KEY, .has_text_keys = true};
const GinClass gin_jsonb_path_class = {gin_extract_jsonb_path, gin_extract_jsonb_query_path,
									   gin_triconsistent_jsonb_path, TERM_PATH};

static PGFunction
trigram_function(const char *name)
{
	return (PGFunction) load_external_function("$libdir/pg_trgm", name, true, NULL);
}

static void
explain_need(void *argument)
{
	errcontext("a trigram index needs the library of pg_trgm, from PostgreSQL's contrib modules");
}

const GinClass *
gin_trigram_class(void)
{
	static GinClass class;

	if (class.extract_value == NULL)
	{
		ErrorContextCallback context = {error_context_stack, explain_need};

		error_context_stack = &context;
		class = (GinClass){trigram_function("gin_extract_value_trgm"),
						   trigram_function("gin_extract_query_trgm"),
						   trigram_function("gin_trgm_triconsistent"), TERM_KEY};
		error_context_stack = context.previous;
	}
	return &class;
}

const GinClass *
gin_array_class(Oid element_type)
{
	GinClass *class = palloc(sizeof(GinClass));

	*class = (GinClass){ginarrayextract, ginqueryarrayextract, ginarraytriconsistent, TERM_KEY,
						.hasher = key_hasher_create(element_type, get_typcollation(element_type))};
	codec_init(&class->element, element_type);
	return class->hasher != NULL ? class : NULL;
}

/* Integers of all widths have one term. */
static OlapBytes
element_term(const GinClass *class, Datum element)
{
	OlapValue value;

	codec_encode(&class->element, element, false, &value);
	if (!gin_terms_are_exact(class))
		value.integer = (int64) key_hasher_add(class->hasher, 0, &value);
	else if (value.kind == OLAP_VALUE_BYTES)
		return make_term(class->tag, value.data, value.size);
	return make_term(class->tag, &value.integer, sizeof(value.integer));
}

OlapBytes
gin_term(const GinClass *class, Datum key)
{
	if (class->hasher != NULL)
		return element_term(class, key);
	if (!class->has_text_keys)
		return make_term(class->tag, &(int32){DatumGetInt32(key)}, sizeof(int32));

	OlapBytes text = varlena_bytes(key);

	return make_term(class->tag, text.data, text.size);
}

bool
gin_terms_are_exact(const GinClass *class)
{
	return class->hasher == NULL || key_hasher_is_plain(class->hasher);
}
