/*
 * A shard is a postgres_fdw table on a server that lists olap_fdw in its option `extensions`.
 */
#pragma once

#include "postgres.h"

#include "nodes/pathnodes.h"

extern bool is_shard_server(Oid server);

/*
 * If the stage is a grouping or a limit that postgres_fdw can send to a shard, leaves only that
 * path. postgres_fdw's own estimates are for a heap table, and often of no rows at all.
 */
extern void shard_prefer_remote_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
									 RelOptInfo *output, void *extra);

/* Lets an Append run the table's path beside its others, unless `async_capable` is set. */
extern void shard_run_concurrently(Path *path, Oid table);
