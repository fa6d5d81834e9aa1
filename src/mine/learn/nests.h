/* Finds where a language nests, by the pumping lemma, and sees that each such place has a rule. */
#pragma once

#include "mine/learn/network.h"

/* Looks in a short phrase of the rule. */
void nests_find(struct net *net, uint32_t rule, struct bytes phrase);
/* What served inside a nest may no longer do so, once it has more phrases. */
void nests_give_rules(struct net *net);
/* Gives the rules the guests that a phrase of `rule` has. */
void nests_find_guests(struct net *net, uint32_t rule, struct bytes phrase);
