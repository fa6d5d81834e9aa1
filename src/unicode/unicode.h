/* Unicode's properties and cases, from tables that are built in. */
#pragma once

#include "base/buf.h"
#include "unicode/char_set.h"

/* Adds the code points that \p{NAME} means: a category, a script, a block or a binary property,
 * spelt loosely. False if there is no such name. */
bool unicode_add_property(char_set *set, struct bytes name);

/* The simple, one-to-one mappings. */
uint32_t unicode_lower(uint32_t code_point);
uint32_t unicode_upper(uint32_t code_point);
