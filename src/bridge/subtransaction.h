/* Catching an error, which takes a subtransaction. */
#pragma once

/*
 * Calls `work` in a subtransaction, in the current memory context. If it raises an error, rolls
 * back and returns the error, copied to that context; otherwise returns NULL.
 */
extern ErrorData *try_in_subtransaction(void (*work)(void *state), void *state);
