#include "postgres.h"

#include "store/options.h"
#include "store/stream_options.h"

/* Reads a number and the space around it. Returns -1 if there is none. */
static int32
read_partition(const char **text)
{
	char *end;

	*text += strspn(*text, " \t\r\n");
	if (!isdigit((unsigned char) **text))
		return -1;

	long long number = strtoll(*text, &end, 10);

	*text = end + strspn(end, " \t\r\n");
	return number <= PG_INT32_MAX ? (int32) number : -1;
}

OlapPartitionSet
option_parse_topic_partitions(const char *value)
{
	OlapPartitionRange *ranges = palloc(sizeof(OlapPartitionRange) * (strlen(value) / 2 + 1));
	const char *rest = value;
	int count = 0;

	do
	{
		OlapPartitionRange *range = &ranges[count++];

		range->first = range->last = read_partition(&rest);
		if (*rest == '-')
		{
			rest++;
			range->last = read_partition(&rest);
		}
		if (range->first < 0 || range->last < range->first || (*rest != ',' && *rest != '\0'))
			ereport(ERROR, errmsg_invalid_option("topic_partitions", value),
					errhint("Give numbers and ascending ranges, separated by commas, such as "
							"'0,2,4-7'."));
	} while (*rest++ == ',');
	return (OlapPartitionSet){ranges, count};
}

OlapPartitionSet
options_topic_partitions(List *options)
{
	const char *value = option_find(options, "topic_partitions");

	return value != NULL ? option_parse_topic_partitions(value) : (OlapPartitionSet){0};
}

int64
option_parse_max_rows_per_second(const char *value)
{
	return option_parse_count("max_rows_per_second", value, 1, PG_INT32_MAX);
}

int64
option_parse_max_rejected(const char *value)
{
	return option_parse_count("max_rejected", value, 0, PG_INT64_MAX);
}

const char *
option_parse_security_protocol(const char *value)
{
	static const char *const names[] = {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl", NULL};

	return names[option_parse_choice("security_protocol", value, names)];
}

const char *
option_parse_sasl_mechanism(const char *value)
{
	static const char *const names[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};

	return names[option_parse_choice("sasl_mechanism", value, names)];
}
