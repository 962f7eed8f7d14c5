#include "postgres.h"

#include <limits.h>
#include <unistd.h>

#include "common/file_utils.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/guc.h"

#include "bridge/error.h"
#include "bridge/settings.h"

#define KILOBYTE INT64CONST(1024)
#define MEGABYTE (KILOBYTE * KILOBYTE)
#define MAX_THREADS 1024
/* Leaves the rest to shared buffers, other backends and the page cache under the segment cache. */
#define TOTAL_MEMORY_SHARE_OF_RAM 0.25
/* Backups skip this directory, and a restart removes all in it that has this prefix. */
#define TEMPORARY_PATH "%s/base/" PG_TEMP_FILES_DIR "/" PG_TEMP_FILE_PREFIX "_olap_%s"

bool olap_enable_pushdown = true;
bool olap_enable_indexes = true;
bool olap_enable_star_tree = true;
bool olap_enable_streams = true;
int olap_max_threads;
int olap_max_concurrent_seals;
int olap_query_memory_kb;

static int simd;
static int total_memory_mb;
static int cache_size_mb;
static char *cache_directory;

static const struct config_enum_entry simd_choices[] = {
	{"widest", OLAP_SIMD_WIDEST, false},
	{"avx2", OLAP_SIMD_AVX2, false},
	{"off", OLAP_SIMD_OFF, false},
	{NULL, 0, false},
};

static void
define_switch(const char *name, const char *description, bool *variable, GucContext context)
{
	DefineCustomBoolVariable(name, description, NULL, variable, true, context,
							 context == PGC_USERSET ? GUC_EXPLAIN : 0, NULL, NULL, NULL);
}

static void
define_limits(void)
{
	int cores = (int) Min(Max(sysconf(_SC_NPROCESSORS_ONLN), 1), MAX_THREADS);
	int64 ram_mb = (int64) sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MEGABYTE;

	DefineCustomIntVariable("olap.max_threads", "Sets the most threads that one query uses.", NULL,
							&olap_max_threads, cores, 1, MAX_THREADS, PGC_USERSET, GUC_EXPLAIN,
							NULL, NULL, NULL);
	DefineCustomIntVariable("olap.query_memory",
							"Sets the memory past which a query spills and a load flushes.", NULL,
							&olap_query_memory_kb, 1024 * 1024, 1024, MAX_KILOBYTES, PGC_USERSET,
							GUC_UNIT_KB | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("olap.total_memory", "Sets the memory for all queries and workers.",
							NULL, &total_memory_mb,
							(int) Max(ram_mb * TOTAL_MEMORY_SHARE_OF_RAM, 256), 16, INT_MAX,
							PGC_SIGHUP, GUC_UNIT_MB, NULL, NULL, NULL);
	DefineCustomIntVariable("olap.cache_size", "Sets the disk space for decompressed columns.",
							NULL, &cache_size_mb, 10 * 1024, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_MB,
							NULL, NULL, NULL);
	DefineCustomIntVariable("olap.max_concurrent_seals",
							"Sets the most seals that workers run at once.", NULL,
							&olap_max_concurrent_seals, Max(cores / 4, 1), 1, MAX_THREADS,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
}

void
settings_init(void)
{
	define_switch("olap.enable_pushdown", "Lets the engine filter, aggregate, sort and limit.",
				  &olap_enable_pushdown, PGC_USERSET);
	define_switch("olap.enable_indexes", "Lets scans use the indexes of segments.",
				  &olap_enable_indexes, PGC_USERSET);
	define_switch("olap.enable_star_tree", "Lets aggregates use star-trees.",
				  &olap_enable_star_tree, PGC_USERSET);
	define_switch("olap.enable_streams", "Lets workers consume from Kafka.", &olap_enable_streams,
				  PGC_SIGHUP);
	define_limits();
	DefineCustomEnumVariable("olap.simd", "Limits the instructions of the engine's kernels.", NULL,
							 &simd, OLAP_SIMD_WIDEST, simd_choices, PGC_USERSET, GUC_EXPLAIN, NULL,
							 NULL, NULL);
	DefineCustomStringVariable("olap.cache_directory", "Sets the directory for the cache.",
							   "If empty, the cache is among the cluster's temporary files.",
							   &cache_directory, "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY, NULL, NULL,
							   NULL);
}

const char *
settings_cache_path(void)
{
	static char path[MAXPGPATH];

	/* Clusters that share the setting, such as a primary and its copy, must not share files. */
	if (cache_directory[0] != '\0')
		snprintf(path, sizeof(path), "%s/olap_cache_%08x", cache_directory,
				 hash_bytes((const unsigned char *) DataDir, (int) strlen(DataDir)));
	else
		snprintf(path, sizeof(path), TEMPORARY_PATH, DataDir, "cache");
	return path;
}

void
settings_apply(void)
{
	static OlapSettings applied;
	char spill_path[MAXPGPATH];
	OlapError error;
	OlapSettings wanted = {
		.max_threads = olap_max_threads,
		.query_memory = olap_query_memory_kb * KILOBYTE,
		.total_memory = total_memory_mb * MEGABYTE,
		.temp_file_limit = temp_file_limit < 0 ? -1 : temp_file_limit * KILOBYTE,
		.cache_size = settings_cache_bytes(),
		.simd = simd,
	};

	if (wanted.max_threads == applied.max_threads && wanted.query_memory == applied.query_memory &&
		wanted.total_memory == applied.total_memory && wanted.cache_size == applied.cache_size &&
		wanted.temp_file_limit == applied.temp_file_limit && wanted.simd == applied.simd)
		return;

	snprintf(spill_path, sizeof(spill_path), TEMPORARY_PATH, DataDir, "spill");
	wanted.temp_directory = spill_path;
	wanted.cache_directory = settings_cache_path();
	if (!olap_configure(&wanted, &error))
		raise_engine_error(&error);
	applied = wanted;
}

int64
settings_cache_bytes(void)
{
	return cache_size_mb * MEGABYTE;
}
