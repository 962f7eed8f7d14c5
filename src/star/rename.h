/* Keeping the option star_tree in step with the names of the columns. */
#pragma once

/*
 * The option's value with the column renamed; for a NULL `new_name`, without the trees that name
 * it. NULL if no tree is left, and `value` itself if none names the column.
 */
extern const char *star_rename_column(const char *value, const char *old_name,
									  const char *new_name);
