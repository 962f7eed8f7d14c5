/*
 * Tells a source whose log has started afresh from a connector that repeats events. Both send
 * positions below the highest, but only the former's are also newer than the event that had it.
 * Such an event is late. So are those of a long transaction, but they never lose to a change that
 * was not late itself: the changes of one row are logged in the order of their commits.
 */
#pragma once

#include "modify/source_marks.h"

extern bool source_log_is_late(const SourceLog *log, const OlapDecodedMessage *event);
extern void source_log_note(SourceLog *log, const OlapDecodedMessage *event);
