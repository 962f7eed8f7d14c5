#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"

#include "ddl/alter.h"
#include "ddl/changes.h"
#include "ddl/definition.h"
#include "ddl/targets.h"
#include "ddl/type_change.h"
#include "ddl/validation.h"
#include "store/lifecycle.h"

AlterTableCmd *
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

void
changes_complete(const Changes *changes, Node *statement)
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
