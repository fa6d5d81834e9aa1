/* Names for rules, after the parser's functions. */
#pragma once

#include "mine/subject.h"

/* Adds letters, digits and underscores only. */
void function_add_name(struct subject *subject, uint32_t function, struct buf *out);
