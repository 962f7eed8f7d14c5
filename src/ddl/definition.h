/* Checks of a table's definition as a whole, and what makes a new table or column complete. */
#pragma once

#include "store/table.h"

/* The description of a locked table, as of now. */
extern const Table *definition_of(Oid relid);

/* Gives a new table its ids and stores; or, if it has a storage id, takes it as restored. */
extern void definition_create(Oid relid);

/* Gives new columns the next ids, and no value for older rows. */
extern void definition_number_columns(Oid relid, List *attnums);

/* That the options name columns that suit them, and that every type can be stored. */
extern void definition_check(const Table *table);

extern void definition_refuse_type(const Table *table, int position, const char *option,
								   const char *hint);

/* That the table's topic has brokers that the user may use. */
extern void definition_check_stream(const Table *table);

/* That no other table in the schema claims the same stores. */
extern void definition_check_storage_id(const Table *table);

/* Rewrites the options that name the column. With a NULL `new_name`, takes it out of them. */
extern void definition_rename_column(Oid relid, const char *old_name, const char *new_name);
