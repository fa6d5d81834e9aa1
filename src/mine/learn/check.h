/* Negative counterexamples. Random ways through each arc are put to the subject, and a refused one
 * always shows a wrong arc: the last on its way whose remainder fits the state after it, and not
 * the state before. That remainder becomes a test. If the automaton would then have to count, the
 * arc is only made doubtful. */
#pragma once

#include "mine/learn/network.h"

/* Goes on until a round finds nothing to mend. */
void check_arcs(struct net *net);
/* Adds the letters of a short random way to the end of the rule. */
void check_add_way(struct net *net, struct net_position from, struct buf *out);
