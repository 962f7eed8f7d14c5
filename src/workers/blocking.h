/* Finding out that a process stands in the way of another. */
#pragma once

/* True while the database is being dropped, renamed, moved or used as a template. */
extern bool database_is_wanted_alone(Oid database);

/* True if a process waits for a lock on a relation of the database because of this one. */
extern bool process_blocks_another(int pid, Oid database);

/* Whether a statement waits for our lock on the table, so that writers would queue behind it. */
extern bool transaction_holds_up_writers(Oid relid);
