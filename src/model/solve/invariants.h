/* Simple facts that hold at every step of every run, such as that a counter is never negative.
 * They rule out states from which induction would otherwise have to start. */
#pragma once

#include "model/solve/unroll.h"

struct invariants;

/* `unrolling` starts anywhere. */
struct invariants *invariants_new(struct unrolling *unrolling);
void invariants_free(struct invariants *invariants);

/* Asks one question. False once the facts are known. */
bool invariants_advance(struct invariants *invariants, uint64_t *effort);
/* That they all hold at a step. Only once they are known. */
Z3_ast invariants_at(struct invariants *invariants, uint32_t step);
