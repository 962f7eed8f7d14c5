/*
 * Makes UPDATE, DELETE and SELECT FOR UPDATE wait for their tables' turns before they start. Under
 * READ COMMITTED they then get a new snapshot, and so build on all that those before them have
 * done.
 */
#pragma once

extern void turns_init(void);
