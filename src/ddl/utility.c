#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"
#include "catalog/pg_database.h"
#include "catalog/pg_foreign_server.h"
#include "commands/extension.h"
#include "commands/tablecmds.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "bridge/settings.h"
#include "ddl/alter.h"
#include "ddl/changes.h"
#include "ddl/definition.h"
#include "ddl/retype.h"
#include "ddl/targets.h"
#include "ddl/utility.h"
#include "ddl/vacuum.h"
#include "store/lifecycle.h"
#include "store/privileges.h"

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

/* Whether a command can give the tables below the target values or a constraint. */
static bool
changes_children(List *commands)
{
	static const AlterTableType types[] = {
		AT_AddColumn,
		AT_AlterColumnType,
		AT_SetNotNull,
		AT_AddConstraint,
		AT_ValidateConstraint,
#if PG_VERSION_NUM >= 170000
		AT_SetExpression,
#endif
	};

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

/* Every role may use the extension's own server, and no dump would have its options. */
static void
before_alter_server(const AlterForeignServerStmt *statement)
{
	Oid server = get_foreign_server_oid(statement->servername, true);
	Oid extension = getExtensionOfObject(ForeignServerRelationId, server);

	if (statement->options != NIL && OidIsValid(extension) &&
		extension == get_extension_oid("olap_fdw", true))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("server \"%s\" takes no options", statement->servername),
				errhint("Create another server of olap_fdw for Kafka."), errhidestmt(true));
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
	else if (IsA(statement, AlterForeignServerStmt))
		before_alter_server((AlterForeignServerStmt *) statement);
}

/* The others cannot concern an olap table, and some of them end transactions. */
static bool
is_followed(const Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_AlterDomainStmt:
		case T_AlterEnumStmt:
		case T_AlterForeignServerStmt:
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
	changes_complete(&changes, plan->utilityStmt);
}

void
utility_hooks_init(void)
{
	next_process_utility = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
	next_object_access = object_access_hook;
	object_access_hook = on_object_access;
}
