/* Cached memory that stays for as long as anyone uses it, with no call to release it. */
#pragma once

typedef struct Pinned
{
	MemoryContext memory; /* holds this struct too */
	int users;
} Pinned;

/* The cache's own use: moves `memory`, which was built under a passing context, out of it. */
extern void pin_for_cache(Pinned *pinned, MemoryContext memory);
extern void unpin_for_cache(Pinned *pinned);

/* A use that lasts until the current memory context is reset or deleted. */
extern void pin_for_current_context(Pinned *pinned);
