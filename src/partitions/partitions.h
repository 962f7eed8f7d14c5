/*
 * Queries on a partitioned table, or an inheritance parent, with olap tables or shards below it.
 */
#pragma once

/* Installs the hook that runs groupings and top-Ns for each partition. Called once, at load. */
extern void partitions_install_hooks(void);
