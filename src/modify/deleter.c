#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "modify/deleter_state.h"
#include "store/lifecycle.h"
#include "store/merge.h"

static dlist_head deleters = DLIST_STATIC_INIT(deleters);

static void
discard(void *argument)
{
	Deleter *deleter = argument;

	if (deleter->is_listed)
		dlist_delete(&deleter->link);
	deleter->is_listed = false;
}

static Deleter *
create_deleter(Relation relation, Snapshot snapshot, CommandId command)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap deleter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Deleter *deleter = palloc0(sizeof(Deleter));

	deleter->memory = memory;
	deleter->table = table_describe(relation);
	stores_activate(deleter->table);
	table_take_turn(deleter->table, true);
	deleter->snapshot = snapshot;
	deleter->list = segment_list_read(deleter->table, snapshot);
	deleter->command = command;
	deleter->level = GetCurrentTransactionNestLevel();
	deleter->marks = palloc0(deleter->list->count * sizeof(Marks));

	deleter->on_memory_deleted.func = discard;
	deleter->on_memory_deleted.arg = deleter;
	MemoryContextRegisterResetCallback(memory, &deleter->on_memory_deleted);
	dlist_push_tail(&deleters, &deleter->link);
	deleter->is_listed = true;
	MemoryContextSwitchTo(caller);
	return deleter;
}

Deleter *
deleter_open(Relation relation, Snapshot snapshot, CommandId command)
{
	Deleter *deleter = NULL;
	dlist_iter iterator;

	dlist_foreach(iterator, &deleters)
	{
		Deleter *other = dlist_container(Deleter, link, iterator.cur);

		if (other->table->relid == RelationGetRelid(relation) && other->command == command &&
			other->snapshot == snapshot)
			deleter = other;
	}
	if (deleter == NULL)
		deleter = create_deleter(relation, snapshot, command);
	deleter->users++;
	return deleter;
}

void
deleter_keep_segments(Deleter *deleter)
{
	deleter->keeps_segments = true;
}

const SegmentList *
deleter_list(const Deleter *deleter)
{
	return deleter->list;
}

int64
deleter_unmarked_rows(const Deleter *deleter, int position)
{
	const SegmentInfo *info = &deleter->list->infos[position];

	return info->row_count - info->deleted_rows - deleter->marks[position].count;
}

static void
count_marks(Deleter *deleter, int position, int64 count)
{
	Marks *marks = &deleter->marks[position];

	if (!marks->is_pending)
	{
		MemoryContext caller = MemoryContextSwitchTo(deleter->memory);

		deleter->pending = lappend_int(deleter->pending, position);
		MemoryContextSwitchTo(caller);
	}
	marks->is_pending = true;
	marks->count += count;
	if (marks->rows.words != NULL && deleter_unmarked_rows(deleter, position) == 0)
	{
		pfree(marks->rows.words);
		marks->rows.words = NULL;
	}
}

bool
deleter_delete_row(Deleter *deleter, RowPlace place)
{
	const SegmentList *list = deleter->list;
	Marks *marks = &deleter->marks[place.position];

	row_place_check(list, place);
	if (deleter_unmarked_rows(deleter, place.position) == 0)
		return false;
	if (marks->rows.words == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(deleter->memory);

		marks->rows =
			row_bits_none(list->segments[place.position].id, list->infos[place.position].row_count);
		MemoryContextSwitchTo(caller);
	}
	if (row_bits_has(&marks->rows, place.row))
		return false;
	row_bits_add(&marks->rows, place.row);
	count_marks(deleter, place.position, 1);
	return true;
}

int64
deleter_delete_segment(Deleter *deleter, int position)
{
	int64 count = deleter_unmarked_rows(deleter, position);

	count_marks(deleter, position, count);
	return count;
}

void
deleter_close(Deleter *deleter)
{
	if (--deleter->users > 0)
		return;
	deleter_flush(deleter);
	MemoryContextDelete(deleter->memory);
}

bool
deleters_are_open(void)
{
	return !dlist_is_empty(&deleters);
}

void
deleters_flush(Oid relid, CommandId command)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &deleters)
	{
		Deleter *deleter = dlist_container(Deleter, link, iterator.cur);

		if ((!OidIsValid(relid) || deleter->table->relid == relid) && deleter->command < command)
			deleter_flush(deleter);
	}
}

/* The memory of a failed command may outlast the abort, but its deletes must not. */
static void
discard_from_level(int level)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &deleters)
	{
		Deleter *deleter = dlist_container(Deleter, link, iterator.cur);

		if (deleter->level >= level)
			discard(deleter);
	}
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		discard_from_level(GetCurrentTransactionNestLevel());
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_ABORT)
		discard_from_level(1);
	else if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) &&
			 deleters_are_open())
		elog(ERROR, "a deleter of an olap table was never closed");
}

void
deleters_init(void)
{
	RegisterSubXactCallback(on_subtransaction, NULL);
	RegisterXactCallback(on_transaction, NULL);
}
