/* The launcher and its pool of workers; docs/workers.md describes them. */
#pragma once

extern int olap_max_workers;

/* From _PG_init(), while the library is preloaded. */
extern void workers_init(void);

/* Whether no worker will come to read the streams of this database. */
extern bool streams_are_disabled(void);
