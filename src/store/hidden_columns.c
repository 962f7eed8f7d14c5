#include "postgres.h"

#include "store/format_options.h"
#include "store/table.h"

static const char *const hidden_names[HIDDEN_COLUMNS] = {
	[HIDDEN_KEY_HASH] = "(key hash)",
	[HIDDEN_LOG_POSITION] = "(log position)",
	[HIDDEN_ARRIVAL] = "(arrival)",
	[HIDDEN_ORIGIN_LOG] = "(origin log)",
	[HIDDEN_ORIGIN_OFFSET] = "(origin offset)",
};

static bool
has_hidden(const Table *table, HiddenColumn column)
{
	bool has_key = table->key != NULL;
	bool has_topic = option_find(table->options, "topic") != NULL;

	switch (column)
	{
		case HIDDEN_KEY_HASH:
			return has_key;
		case HIDDEN_LOG_POSITION:
			return has_key && options_format(table->options) == OLAP_FORMAT_DEBEZIUM;
		case HIDDEN_ARRIVAL:
			return has_key && has_topic;
		default:
			return has_topic;
	}
}

void
hidden_columns_describe(Table *table)
{
	int count = table->engine.column_count;
	OlapColumn *columns = palloc((count + HIDDEN_COLUMNS) * sizeof(OlapColumn));

	memcpy(columns, table->engine.columns, count * sizeof(OlapColumn));
	for (HiddenColumn column = 0; column < HIDDEN_COLUMNS; column++)
	{
		table->hidden[column] = has_hidden(table, column) ? count : -1;
		if (table->hidden[column] >= 0)
			columns[count++] = (OlapColumn){.id = OLAP_KEY_HASH_COLUMN + column,
											.name = hidden_names[column],
											.type = OLAP_INT64};
	}
	table->stored = table->engine;
	table->stored.columns = columns;
	table->stored.column_count = count;
}
