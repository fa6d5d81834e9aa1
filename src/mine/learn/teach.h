/* Positive counterexamples: makes a rule derive a phrase that it lacks. The parts that a callee
 * lacks are taught to that. If the phrase is still lacked, it and its ends become tests. */
#pragma once

#include "mine/learn/network.h"

/* The phrase must fit the rule's home. False if it is still lacked. */
bool teach(struct net *net, uint32_t rule, struct bytes phrase);
/* Adds a test, and keeps it unless the automaton then grows by more than `most_growth` states. */
bool teach_test(struct net *net, uint32_t rule, struct bytes test, size_t most_growth);
/* Teaches each rule the examples of the others that fit it. */
void teach_each_other(struct net *net);
/* Makes every automaton anew, since what may be called where has changed. */
void teach_all_again(struct net *net);
