/*
 * Who may use a store directly. GRANT ... ON ALL TABLES reaches the stores, so a grant on one is
 * not enough: reading rows needs SELECT on its olap table too, and all else is for the owner.
 */
#pragma once

extern void store_privileges_init(void);

/* Raises an error if the relation is a store that the current user does not own. */
extern void store_require_owner(Oid relid);

/* Notes a LOCK TABLE of the kind that pg_dump takes on all that it dumps. */
extern void store_note_dump_lock(Oid relid);
