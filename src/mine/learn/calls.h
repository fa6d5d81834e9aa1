/* Where rules are called. A rule may be called wherever all of its known phrases fit. Where most
 * do, a narrower rule is wanted, as for the expressions that may stand before an `in`. */
#pragma once

#include "mine/learn/network.h"

/* It notes those that are refused only for their wider surroundings in net.misplaced. */
struct call_fit calls_weigh(struct net *net, const struct table_row *row, uint32_t callee,
                            struct bytes rest);
/* Whether most of the other's phrases fit the rule. */
bool calls_has_most_of(struct net *net, uint32_t rule, uint32_t other);
/* The rule that is best called from a row of `caller`'s, or NONE. It may set net.wanted. */
uint32_t calls_choose(struct net *net, uint32_t caller, struct table_row *row, bool may_narrow);
