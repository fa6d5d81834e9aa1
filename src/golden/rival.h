/* Runs an input through a target and through a second implementation, and makes a finding of any
 * disagreement. */
#pragma once

#include "finding/store.h"
#include "golden/difference.h"

/* It belongs to the thread that opened it. */
struct rivalry;

/* Borrows both. `command` is the rival's, for the shell. Outputs are compared only when both
 * accept, and only once the target has been seen to print something. */
struct rivalry *rivalry_open(const struct target *target, const char *command,
                             enum comparison comparison, struct deadline deadline,
                             harrier_error *err);
void rivalry_close(struct rivalry *rivalry);

/* As findings_examine. */
bool rivalry_examine(struct rivalry *rivalry, struct bytes input, struct finding_store *store,
                     enum verdict *verdict, struct finding_summary *summary, harrier_error *err);
/* Keeps an input on which the two disagree in any way: for rechecking the findings in `out`. */
struct shrink_test rivalry_recheck(struct rivalry *rivalry, const char *out);
