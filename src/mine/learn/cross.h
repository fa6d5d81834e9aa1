/* Inputs show each construct in a few of its places. This tries what any arc adds at every other
 * state, and what has just come as an item of a list. */
#pragma once

#include "mine/learn/network.h"

/* Told of a phrase that fits a rule and is not derived by it. It may change the network. */
typedef void lack_handler(void *context, uint32_t rule, struct bytes phrase);

/* Checks the arcs and crosses the states in turn, for as long as that finds something. */
void cross_until_settled(struct net *net, lack_handler *on_lack, void *context);
