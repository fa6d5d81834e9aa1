/* A function that keeps a stack of its own, as for a shunting yard, takes nested brackets in one
 * flat loop. No automaton has that language, so what stands between its brackets is made a call. */
#pragma once

#include "mine/traced/examples.h"

/* Adds such functions to the lexicon's. True if there are new ones: the examples are then stale. */
bool brackets_find_stackers(struct examples *examples);
