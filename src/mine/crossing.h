/* New valid inputs from known ones, by no grammar: the beginning of one and the end of another. */
#pragma once

#include "mine/subject.h"

/* Makes so many tries, and adds those that are accepted and new. */
void crossings_find(struct subject *subject, const struct bytes *inputs, size_t count, size_t tries,
                    uint64_t seed, struct interner *accepted);
