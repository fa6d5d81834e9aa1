/* Grows a draft until it has the samples, and what can be found near them. */
#pragma once

#include "mine/blackbox/draft.h"

/* Words in a sample; longer ones are passed over, as parsing them takes too long. */
enum { LONGEST_SENTENCE = 4096 };

/* The draft gets at least one sentence if the vocabulary has any, even once the budget is spent. */
void induce_draft(struct draft *draft, uint64_t seed);
