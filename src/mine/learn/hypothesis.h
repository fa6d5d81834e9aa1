/* Reads a rule's automaton off the table, breadth first from its home. Rows that agree on the tests
 * are one state. It is made anew after each change, so no earlier mistake stays in it. */
#pragma once

#include "mine/learn/network.h"

/* False, with the automaton as it was, if it would have more states or the budget ends. */
bool hypothesis_build(struct net *net, uint32_t rule, size_t most_states);
