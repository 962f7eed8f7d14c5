/* Finding out, from the launcher, that a worker stands in a user's way. */
#pragma once

/* True while the database is being dropped, renamed, moved or used as a template. */
extern bool database_is_wanted_alone(Oid database);

/* True if a process waits for a lock on a relation of the database because of this one. */
extern bool process_blocks_another(int pid, Oid database);
