#include "partitions/shard.h"

#include "commands/extension.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "utils/varlena.h"

#include "store/options.h"

bool
is_shard_server(Oid server)
{
	const char *extensions = option_find(GetForeignServer(server)->options, "extensions");
	List *names;
	ListCell *cell;

	if (extensions == NULL || !SplitIdentifierString(pstrdup(extensions), ',', &names))
		return false;
	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), "olap_fdw") == 0)
			return OidIsValid(get_extension_oid("olap_fdw", true));
	}
	return false;
}

static Path *
find_foreign_path(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		if (IsA(lfirst(cell), ForeignPath))
			return lfirst(cell);
	}
	return NULL;
}

void
shard_prefer_remote_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
						 RelOptInfo *output, void *extra)
{
	bool limits = stage == UPPERREL_FINAL && ((FinalPathExtraData *) extra)->limit_needed &&
				  root->parse->rowMarks == NIL;

	if ((stage != UPPERREL_GROUP_AGG && !limits) || output->fdwroutine == NULL ||
		output->fdwroutine->GetForeignUpperPaths == NULL || !OidIsValid(output->serverid) ||
		!is_shard_server(output->serverid))
		return;

	List *cheapest = output->pathlist;

	/* It has lost on cost, and is gone: ask again, with nothing to lose to. */
	if (find_foreign_path(output) == NULL)
	{
		output->pathlist = NIL;
		output->fdw_private = NULL;
		output->fdwroutine->GetForeignUpperPaths(root, stage, input, output, extra);
	}

	Path *remote = find_foreign_path(output);

	output->pathlist = remote != NULL ? list_make1(remote) : cheapest;
}

static bool
is_always_async_capable(ForeignPath *path)
{
	return true;
}

void
shard_run_concurrently(Path *path, Oid table)
{
	const ForeignTable *foreign = GetForeignTable(table);
	List *options =
		list_concat_copy(foreign->options, GetForeignServer(foreign->serverid)->options);

	if (IsA(path, ProjectionPath))
		path = ((ProjectionPath *) path)->subpath;
	if (!IsA(path, ForeignPath) || path->parent->fdwroutine->ForeignAsyncRequest == NULL ||
		option_find(options, "async_capable") != NULL)
		return;

	FdwRoutine *routine = palloc(sizeof(FdwRoutine));

	*routine = *path->parent->fdwroutine;
	routine->IsForeignPathAsyncCapable = is_always_async_capable;
	path->parent->fdwroutine = routine;
}
