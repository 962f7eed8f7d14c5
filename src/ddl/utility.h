/* Follows DDL, for which foreign-data wrappers have no callback. */
#pragma once

extern void utility_hooks_init(void);
