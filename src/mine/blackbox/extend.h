/* Adds the production that a short sentence calls for. */
#pragma once

#include "mine/blackbox/trial.h"

/* `sentence` is accepted, and the draft lacks it; afterwards the draft has it. Of the places where
 * one new production would do, this takes the one with the briefest that passes its trial. */
void extend_draft(struct judge *judge, const u32_vec *sentence);
