#include "postgres.h"

#include "mb/pg_wchar.h"

#include "bridge/error.h"

/* The engine cuts its texts to size without regard to characters, and may quote damaged data. */
static int
valid_length(const char *text)
{
	return pg_encoding_verifymbstr(GetDatabaseEncoding(), text, (int) strlen(text));
}

void
raise_engine_error(const OlapError *error)
{
	const char *state = error->sqlstate[0] != '\0' ? error->sqlstate : "XX000";

	ereport(ERROR,
			(errcode(MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4])),
			 errmsg("%.*s", valid_length(error->message), error->message),
			 error->hint[0] != '\0' ? errhint("%.*s", valid_length(error->hint), error->hint) : 0));
}
