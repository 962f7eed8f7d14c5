#include "postgres.h"

#include "stream/source_log.h"

/* Less than any restore takes. It spares the concurrent transactions of a busy source a look-up. */
#define LATE_MS 1000

static bool
is_placed(const OlapDecodedMessage *event)
{
	return event->log_position != OLAP_NO_POSITION && event->source_time > 0;
}

bool
source_log_is_late(const SourceLog *log, const OlapDecodedMessage *event)
{
	return is_placed(event) && event->log_position < log->highest &&
		   event->source_time - LATE_MS > log->highest_time;
}

void
source_log_note(SourceLog *log, const OlapDecodedMessage *event)
{
	if (!is_placed(event) || event->from_snapshot)
		return;
	log->latest_time = Max(log->latest_time, event->source_time);
	if (event->log_position > log->highest)
		*log = (SourceLog){.highest = event->log_position,
						   .highest_time = log->latest_time,
						   .latest_time = log->latest_time};
	else if (source_log_is_late(log, event))
		log->highest_late = Max(log->highest_late, event->log_position);
}
