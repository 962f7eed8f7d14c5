#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "store/lifecycle.h"
#include "store/options.h"
#include "store/tablespace.h"

/* The name may be as it is in the catalog, or as SQL spells it. */
static Oid
tablespace_named_in(List *options)
{
	const char *value = option_find(options, OPTION_TABLESPACE);
	List *names;

	if (value == NULL)
		return MyDatabaseTableSpace;
	if (!OidIsValid(get_tablespace_oid(value, true)) &&
		SplitIdentifierString(pstrdup(value), ',', &names) && list_length(names) == 1)
		value = linitial(names);
	return get_tablespace_oid(value, false);
}

Oid
stores_tablespace(const Table *table)
{
	Oid list = store_find(table->schema, table->storage_id, STORE_SEGMENTS);

	if (!OidIsValid(list))
		return tablespace_named_in(table->options);
	return OidIsValid(get_rel_tablespace(list)) ? get_rel_tablespace(list) : MyDatabaseTableSpace;
}

static void
move_relation(Oid relid, Oid tablespace)
{
	AlterTableCmd *command = makeNode(AlterTableCmd);

	command->subtype = AT_SetTableSpace;
	command->name = get_tablespace_name(tablespace);
	EventTriggerInhibitCommandCollection();
	AlterTableInternal(relid, list_make1(command), false);
	EventTriggerUndoInhibitCommandCollection();
}

void
stores_move(const Table *table)
{
	Oid tablespace = tablespace_named_in(table->options);
	ListCell *cell;

	foreach(cell, stores_of(table->relid))
	{
		Relation store = table_open(lfirst_oid(cell), AccessExclusiveLock);
		List *indexes = RelationGetIndexList(store);
		ListCell *index;

		table_close(store, NoLock);
		move_relation(lfirst_oid(cell), tablespace);
		foreach(index, indexes)
			move_relation(lfirst_oid(index), tablespace);
	}
	CommandCounterIncrement();
}
