/* Pausing and resuming streams. */
#pragma once

/* If so, workers cannot read those streams until the transaction ends. */
extern bool transaction_controls_streams(void);
