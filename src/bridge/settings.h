/* The olap.* settings. */
#pragma once

extern bool olap_enable_pushdown;
extern bool olap_enable_indexes;
extern bool olap_enable_star_tree;
extern bool olap_enable_streams;
extern int olap_max_threads;
extern int olap_max_concurrent_seals;
extern int olap_query_memory_kb;

extern void settings_init(void);

/* Hands the settings to the engine if one has changed. job_create() does this for its job. */
extern void settings_apply(void);

extern int64 settings_cache_bytes(void);

/* The directory that holds this cluster's cache, and nothing else. */
extern const char *settings_cache_path(void);
