/* Building the traced twin, once the fast build has succeeded. Nothing here fails a build or
 * prints: what went wrong is kept in the product, for whoever asks for the twin. */
#pragma once

#include "cc/build.h"

/* Adds the record of a source's twin object to `records`; nothing if it cannot be compiled. */
void twin_compile(struct build *build, const struct argument *source, struct buf *records);

/* Puts the linked twin into `program`. */
void twin_link(struct build *build, const char *program);
