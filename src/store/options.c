#include "postgres.h"

#include "commands/defrem.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "bridge/codec.h"
#include "store/options.h"

#define STORAGE_ID_DIGITS 16
#define MIN_SEGMENT_SIZE (INT64CONST(64) << 10)
#define MAX_SEGMENT_SIZE (INT64CONST(4) << 30)
#define MAX_SEGMENT_ROWS (INT64CONST(1) << 26)
#define MAX_DURATION_DAYS 36500
/* A name further than this from every choice is no misspelling of one. */
#define MAX_HINT_DISTANCE 4

const char *const encoding_names[] = {"auto", "dictionary", "raw", NULL};
const char *const index_names[] = {"inverted", "range", "bloom", "text",
								   "trigram",  "json",  "geo",   NULL};

const char *
option_find(List *options, const char *name)
{
	ListCell *cell;

	foreach(cell, options)
	{
		DefElem *option = lfirst_node(DefElem, cell);

		if (strcmp(option->defname, name) == 0)
			return defGetString(option);
	}
	return NULL;
}

int
errhint_nearest(const char *wrong, const char *const *choices)
{
	int length = (int) strlen(wrong);
	int least = Min(MAX_HINT_DISTANCE, length / 2) + 1;
	const char *nearest = NULL;
	StringInfoData all;

	initStringInfo(&all);
	for (; *choices != NULL; choices++)
	{
		int distance = length > NAMEDATALEN
						   ? least
						   : varstr_levenshtein(wrong, length, *choices, (int) strlen(*choices), 1,
												1, 1, true);

		if (pg_strcasecmp(wrong, *choices) == 0)
			distance = 0;
		if (distance < least)
		{
			least = distance;
			nearest = *choices;
		}
		appendStringInfo(&all, "%s%s", all.len > 0 ? ", " : "", *choices);
	}
	if (nearest != NULL)
		return errhint("Perhaps you meant \"%s\".", nearest);
	return all.len > 0 ? errhint("The choices are: %s.", all.data)
					   : errhint("There are none here.");
}

int
errmsg_invalid_option(const char *name, const char *value)
{
	errcode(ERRCODE_INVALID_PARAMETER_VALUE);
	return errmsg("invalid value for option \"%s\": \"%s\"", name, value);
}

char *
option_trim(const char *value)
{
	const char *end = value + strlen(value);

	while (isspace((unsigned char) *value))
		value++;
	while (end > value && isspace((unsigned char) end[-1]))
		end--;
	return pnstrdup(value, end - value);
}

int
option_find_choice(const char *value, const char *const *choices)
{
	char *word = option_trim(value);
	int position = 0;

	while (choices[position] != NULL && pg_strcasecmp(word, choices[position]) != 0)
		position++;
	pfree(word);
	return choices[position] != NULL ? position : -1;
}

int
option_parse_choice(const char *name, const char *value, const char *const *choices)
{
	int position = option_find_choice(value, choices);

	if (position < 0)
		ereport(ERROR,
				(errmsg_invalid_option(name, value), errhint_nearest(option_trim(value), choices)));
	return position;
}

int64
option_parse_count(const char *name, const char *value, int64 min, int64 max)
{
	char *digits = option_trim(value);
	char *end;
	long long count = strtoll(digits, &end, 10);

	if (end == digits || *end != '\0' || count < min || count > max)
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give a whole number from %lld to %lld.", (long long) min,
								(long long) max)));
	return count;
}

static void
name_option_in_error(void *name)
{
	errcontext("option \"%s\"", (const char *) name);
}

Datum
option_parse_with(const char *name, PGFunction parser, Datum value)
{
	ErrorContextCallback context = {.previous = error_context_stack,
									.callback = name_option_in_error,
									.arg = unconstify(char *, name)};

	error_context_stack = &context;
	Datum result =
		DirectFunctionCall3(parser, value, ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	error_context_stack = context.previous;
	return result;
}

int64
option_parse_duration(const char *name, const char *value)
{
	char *text = option_trim(value);

	/* As an interval, a bare number would silently be seconds. */
	if (strspn(text, "0123456789.+-") == strlen(text))
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give a time with its unit, such as '500 ms' or '10 minutes'.")));

	Interval *span = DatumGetIntervalP(option_parse_with(name, interval_in, CStringGetDatum(text)));
	double days = (double) span->month * DAYS_PER_MONTH + span->day;
	double microseconds = days * USECS_PER_DAY + (double) span->time;

	if (microseconds <= 0 || microseconds > (double) MAX_DURATION_DAYS * USECS_PER_DAY)
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give a time above zero, of at most 100 years.")));
	return (int64) microseconds;
}

List *
option_parse_names(const char *name, const char *value)
{
	List *names;

	if (!SplitIdentifierString(pstrdup(value), ',', &names) || names == NIL)
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give only names, separated by commas and quoted as in SQL.")));
	return names;
}

uint64
option_parse_storage_id(const char *value)
{
	if (strlen(value) != STORAGE_ID_DIGITS || strspn(value, "0123456789abcdef") != strlen(value))
		ereport(ERROR, (errmsg_invalid_option(OPTION_STORAGE_ID, value),
						errhint("Leave this option out: it is set for you.")));
	return strtoull(value, NULL, 16);
}

int64
option_parse_segment_size(const char *value)
{
	int64 size =
		DatumGetInt64(option_parse_with("segment_size", pg_size_bytes, CStringGetTextDatum(value)));

	if (size < MIN_SEGMENT_SIZE || size > MAX_SEGMENT_SIZE)
		ereport(ERROR, (errmsg_invalid_option("segment_size", value),
						errhint("Give a size from '64kB' to '4GB'.")));
	return size;
}

int64
option_parse_segment_rows(const char *value)
{
	return option_parse_count("segment_rows", value, 1, MAX_SEGMENT_ROWS);
}

uint32
option_parse_partitions(const char *value)
{
	return option_parse_count("partitions", value, 1, 1024);
}

OlapEncoding
option_parse_encoding(const char *value)
{
	return (OlapEncoding) option_parse_choice("encoding", value, encoding_names);
}

uint32
option_parse_indexes(const char *value)
{
	List *names = option_parse_names("index", value);
	uint32 indexes = 0;
	ListCell *cell;

	foreach(cell, names)
		indexes |= 1U << option_parse_choice("index", lfirst(cell), index_names);
	return indexes;
}

uint32
indexes_as_named(uint32 indexes)
{
	return (indexes & OLAP_INDEX_ELEMENTS) != 0
			   ? (indexes & ~OLAP_INDEX_ELEMENTS) | OLAP_INDEX_INVERTED
			   : indexes;
}

List *
option_parse_text_config(const char *value)
{
	List *names;

	if (!SplitIdentifierString(pstrdup(value), '.', &names) || names == NIL ||
		list_length(names) > 2)
		ereport(ERROR, (errmsg_invalid_option("text_config", value),
						errhint("Give a name from pg_ts_config, such as 'simple'.")));
	return names;
}

OlapValue
option_parse_missing(const char *value)
{
	size_t length = strlen(value);
	StringInfoData buffer = {.data = palloc(length / 2 + 1)};
	OlapValue missing;

	buffer.len = (int) hex_decode(value, length, buffer.data);
	codec_read_value(&buffer, &missing);
	if (buffer.cursor != buffer.len || missing.kind > OLAP_VALUE_BYTES ||
		missing.scale > OLAP_MAX_DECIMAL_SCALE)
		ereport(ERROR, errmsg_invalid_option(OPTION_MISSING, value));
	return missing;
}

char *
option_format_missing(const OlapValue *value)
{
	StringInfoData buffer;

	initStringInfo(&buffer);
	codec_write_value(&buffer, value);

	char *hex = palloc0((Size) buffer.len * 2 + 1);

	hex_encode(buffer.data, buffer.len, hex);
	return hex;
}

void
option_refuse_type(const char *option, const char *column, Oid type, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("option \"%s\" does not apply to column \"%s\" of type %s", option,
						   column, format_type_be(type)),
					errhint("%s", hint)));
}
