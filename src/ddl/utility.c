#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/partition.h"
#include "catalog/pg_class.h"
#include "catalog/pg_database.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "bridge/settings.h"
#include "ddl/alter.h"
#include "ddl/definition.h"
#include "ddl/retype.h"
#include "ddl/targets.h"
#include "ddl/type_change.h"
#include "ddl/utility.h"
#include "ddl/vacuum.h"
#include "ddl/validation.h"
#include "store/lifecycle.h"
#include "store/privileges.h"

typedef struct DroppedColumn
{
	Oid relid;
	char *name;
} DroppedColumn;

/* What one statement does, together with its subcommands and cascades. */
typedef struct Changes
{
	MemoryContext memory;
	const char *text;
	const struct Changes *outer; /* of the statement that is running this one, or NULL */
	Oid target;                  /* of an ALTER, or InvalidOid */
	List *commands;              /* its AlterTableCmds, as they were parsed */
	List *replacement;           /* those that PostgreSQL is to run instead, or NIL */
	List *altered;               /* a TableBefore for each olap table that it may reach */
	List *created;               /* the OIDs of relations */
	List *dropped_columns;
} Changes;

static ProcessUtility_hook_type next_process_utility;
static object_access_hook_type next_object_access;
static Changes *current_changes;

static void
note_relation_event(ObjectAccessType access, Oid relid, int attnum)
{
	MemoryContext caller = MemoryContextSwitchTo(current_changes->memory);

	if (access == OAT_POST_CREATE && attnum == 0)
		current_changes->created = lappend_oid(current_changes->created, relid);
	else if (access == OAT_DROP && attnum > 0)
	{
		DroppedColumn *column = palloc(sizeof(DroppedColumn));

		*column = (DroppedColumn){relid, get_attname(relid, (AttrNumber) attnum, false)};
		current_changes->dropped_columns = lappend(current_changes->dropped_columns, column);
	}
	MemoryContextSwitchTo(caller);
}

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int attnum, void *argument)
{
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, attnum, argument);
	if (catalog == DatabaseRelationId && access == OAT_DROP)
	{
		settings_apply();
		olap_cache_forget_database(object);
	}
	if (catalog != RelationRelationId)
		return;

	if (current_changes != NULL)
		note_relation_event(access, object, attnum);
	if (access == OAT_TRUNCATE)
		store_require_owner(object);
	if (access == OAT_DROP && attnum == 0 && table_is_olap(object))
	{
		settings_apply();
		olap_cache_forget(MyDatabaseId, object);
		table_announce_change(object);
	}
}

/*
 * An event trigger runs its DDL while the table is between two states. The statement that fired it
 * looks at the table afterwards, and so follows the trigger's changes with its own. False if no
 * running statement has the table.
 */
static bool
leave_to_outer_statement(const Changes *changes, Oid relid)
{
	ListCell *cell;

	for (const Changes *outer = changes->outer; outer != NULL; outer = outer->outer)
	{
		if (list_member_oid(outer->created, relid))
			return true;
		foreach(cell, outer->altered)
		{
			TableBefore *before = lfirst(cell);

			if (before->table->relid != relid)
				continue;

			MemoryContext caller = MemoryContextSwitchTo(outer->memory);

			before->commands = list_concat_copy(before->commands, copyObject(changes->commands));
			MemoryContextSwitchTo(caller);
			return true;
		}
	}
	return false;
}

/* Returns the OIDs of the olap tables that the statement may change. */
static List *
remember_tables(Changes *changes, RangeVar *name, LOCKMODE lock, bool recurse)
{
	List *relids = lock_olap_targets(name, lock, recurse, &changes->target);
	ListCell *cell;

	foreach(cell, relids)
	{
		if (!leave_to_outer_statement(changes, lfirst_oid(cell)))
			changes->altered =
				lappend(changes->altered, alter_remember(lfirst_oid(cell), changes->commands));
	}
	return relids;
}

static AlterTableCmd *
find_command(List *commands, AlterTableType type)
{
	ListCell *cell;

	foreach(cell, commands)
	{
		if (lfirst_node(AlterTableCmd, cell)->subtype == type)
			return lfirst(cell);
	}
	return NULL;
}

/* Whether a command can give the tables below the target a column or a constraint. */
static bool
changes_children(List *commands)
{
	static const AlterTableType types[] = {AT_AddColumn, AT_AlterColumnType, AT_SetNotNull,
										   AT_AddConstraint, AT_ValidateConstraint};

	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (find_command(commands, types[i]) != NULL)
			return true;
	}
	return false;
}

static void
before_retyping(Changes *changes, List *relids)
{
	ListCell *cell;

	if (list_length(changes->altered) != list_length(relids))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_IN_USE),
						errmsg("cannot change the type of a column of an olap table that a running "
							   "statement creates or alters")));
	changes->replacement =
		retype_hide_using(changes->commands, changes->target, definition_of(linitial_oid(relids)));
	foreach(cell, changes->altered)
		retype_prepare(lfirst(cell), changes->text);
}

static void
before_alter_table(Changes *changes, AlterTableStmt *statement)
{
	changes->commands = copyObject(statement->cmds);

	List *relids =
		remember_tables(changes, statement->relation, AlterTableGetLockLevel(statement->cmds),
						(statement->relation->inh || statement->objtype == OBJECT_TYPE) &&
							changes_children(statement->cmds));

	if (relids != NIL && find_command(changes->commands, AT_AlterColumnType) != NULL)
		before_retyping(changes, relids);
}

static void
before_lock(const LockStmt *statement)
{
	ListCell *cell;

	foreach(cell, statement->relations)
	{
		if (statement->mode == AccessShareLock)
			store_note_dump_lock(RangeVarGetRelid(lfirst_node(RangeVar, cell), NoLock, true));
	}
}

static bool
renames_column(const RenameStmt *statement)
{
	return statement->renameType == OBJECT_COLUMN || statement->renameType == OBJECT_ATTRIBUTE;
}

static void
before_statement(Changes *changes, Node *statement)
{
	if (IsA(statement, AlterTableStmt))
		before_alter_table(changes, (AlterTableStmt *) statement);
	else if (IsA(statement, RenameStmt) && renames_column((RenameStmt *) statement))
		remember_tables(changes, ((RenameStmt *) statement)->relation, AccessExclusiveLock, true);
	else if (IsA(statement, AlterObjectSchemaStmt) &&
			 ((AlterObjectSchemaStmt *) statement)->relation != NULL)
		remember_tables(changes, ((AlterObjectSchemaStmt *) statement)->relation,
						AccessExclusiveLock, false);
	else if (IsA(statement, CreateTrigStmt))
		store_require_owner(
			RangeVarGetRelid(((CreateTrigStmt *) statement)->relation, NoLock, true));
	else if (IsA(statement, LockStmt))
		before_lock((LockStmt *) statement);
}

/* A restore creates a store, gives it its owner and adds its key in separate statements. */
static void
link_if_store(Oid relid)
{
	Oid table = store_find_table(relid);

	if (!OidIsValid(table))
		return;
	stores_link(table);
	table_announce_change(table);
}

/* A new partition narrows the bound of the default one. */
static void
validate_default_sibling(Oid partition)
{
	Oid sibling = get_default_partition_oid(get_partition_parent(partition, true));

	if (sibling != partition && OidIsValid(sibling) && reaches_olap_table(sibling))
		validate_partition(sibling);
}

static void
after_creation(Oid relid)
{
	char kind = get_rel_relkind(relid);

	if (kind == RELKIND_FOREIGN_TABLE && table_is_olap(relid))
	{
		definition_create(relid);
		table_announce_change(relid);
	}
	else if (kind == RELKIND_RELATION)
		link_if_store(relid);
	if ((kind == RELKIND_RELATION || kind == RELKIND_FOREIGN_TABLE ||
		 kind == RELKIND_PARTITIONED_TABLE) &&
		get_rel_relispartition(relid))
		validate_default_sibling(relid);
}

/* A composite is stored as its fields in order, so it can only gain one at the end. */
static void
after_dropped_column(const DroppedColumn *column)
{
	refuse_if_type_is_stored(get_rel_type_id(column->relid), "drop an attribute of type");
	if (table_is_olap(column->relid))
	{
		definition_rename_column(column->relid, column->name, NULL);
		table_announce_change(column->relid);
	}
}

static void
refuse_retyped_composites(Oid relid)
{
	List *relids = find_all_inheritors(relid, NoLock, NULL);
	ListCell *cell;

	foreach(cell, relids)
		refuse_if_type_is_stored(get_rel_type_id(lfirst_oid(cell)), "change an attribute of type");
}

static void
after_alter_table(const Changes *changes)
{
	const AlterTableCmd *attach = find_command(changes->commands, AT_AttachPartition);

	if (find_command(changes->commands, AT_AlterColumnType) != NULL)
		refuse_retyped_composites(changes->target);
	if (attach != NULL && get_rel_relkind(changes->target) == RELKIND_PARTITIONED_TABLE)
	{
		Oid partition = RangeVarGetRelid(castNode(PartitionCmd, attach->def)->name, NoLock, false);

		validate_partition(partition);
		validate_default_sibling(partition);
	}
	link_if_store(changes->target);
}

static Oid
type_named(List *name)
{
	return typenameTypeId(NULL, makeTypeNameFromNameList(name));
}

static bool
tightens_domain(const AlterDomainStmt *statement)
{
	if (statement->subtype == 'C')
		return !castNode(Constraint, statement->def)->skip_validation;
	return statement->subtype == 'O' || statement->subtype == 'V';
}

static void
after_statement(const Changes *changes, Node *statement)
{
	ListCell *cell;

	CommandCounterIncrement();
	foreach(cell, changes->created)
		after_creation(lfirst_oid(cell));
	foreach(cell, changes->dropped_columns)
		after_dropped_column(lfirst(cell));
	foreach(cell, changes->altered)
		alter_complete(lfirst(cell));

	if (IsA(statement, AlterTableStmt) && OidIsValid(changes->target))
		after_alter_table(changes);
	/* An enum is stored as its label, which is all that survives a dump. */
	else if (IsA(statement, AlterEnumStmt) && ((AlterEnumStmt *) statement)->oldVal != NULL)
		refuse_if_type_is_stored(type_named(((AlterEnumStmt *) statement)->typeName),
								 "rename a value of enum");
	else if (IsA(statement, AlterDomainStmt) && tightens_domain((AlterDomainStmt *) statement))
		validate_domain(type_named(((AlterDomainStmt *) statement)->typeName));
}

/* The others cannot concern an olap table, and some of them end transactions. */
static bool
is_followed(const Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_AlterDomainStmt:
		case T_AlterEnumStmt:
		case T_AlterObjectSchemaStmt:
		case T_AlterTableStmt:
		case T_CreateForeignTableStmt:
		case T_CreateSchemaStmt:
		case T_CreateStmt:
		case T_CreateTrigStmt:
		case T_DropOwnedStmt:
		case T_LockStmt:
		case T_RenameStmt:
			return true;
		case T_DropStmt:
			return !((const DropStmt *) statement)->concurrent;
		default:
			return false;
	}
}

static void
process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *receiver, QueryCompletion *completion)
{
	ProcessUtility_hook_type next =
		next_process_utility ? next_process_utility : standard_ProcessUtility;
	Changes *outer = current_changes;
	Changes changes = {.memory = CurrentMemoryContext, .text = text, .outer = outer};

	if (IsA(plan->utilityStmt, VacuumStmt))
	{
		ListCell *cell;

		foreach(cell, vacuum_statements(plan))
			next(lfirst(cell), text, read_only_tree, context, parameters, environment, receiver,
				 completion);
		return;
	}
	/* pg_upgrade recreates tables that are complete, and brings their stores' files. */
	if (!is_followed(plan->utilityStmt) || IsBinaryUpgrade ||
		(context == PROCESS_UTILITY_SUBCOMMAND && outer != NULL))
	{
		next(plan, text, read_only_tree, context, parameters, environment, receiver, completion);
		return;
	}

	before_statement(&changes, plan->utilityStmt);
	if (changes.replacement != NIL)
	{
		plan = copyObject(plan);
		castNode(AlterTableStmt, plan->utilityStmt)->cmds = changes.replacement;
	}
	current_changes = &changes;
	PG_TRY();
	{
		next(plan, text, read_only_tree, context, parameters, environment, receiver, completion);
	}
	PG_FINALLY();
	{
		current_changes = outer;
	}
	PG_END_TRY();
	after_statement(&changes, plan->utilityStmt);
}

void
utility_hooks_init(void)
{
	next_process_utility = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
	next_object_access = object_access_hook;
	object_access_hook = on_object_access;
}
