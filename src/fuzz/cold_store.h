/* Long texts that keep their addresses, but are resident only while they are in use. They lie in a
 * nameless file that is mapped. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

struct cold_store {
    int fd; /* negative if the folder allows no such file */
    VEC(uint8_t *) maps;
    size_t used; /* of the last map */
};

void cold_store_open(struct cold_store *store, const char *folder);
void cold_store_close(struct cold_store *store);
/* Makes `text` point at a copy, with a NUL after it. False if there is no room. */
bool cold_store_add(struct cold_store *store, struct bytes *text);
/* Gives back the memory. A text returns by itself when it is next read. */
void cold_store_shed(const struct cold_store *store);
