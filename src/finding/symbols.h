/* Addresses into names and source lines. Each is looked up once; threads may share the cache. */
#pragma once

#include "base/buf.h"
#include "finding/stack.h"

struct symbols;

/* `program` is the target's path, for reports that give a module's bare name. May be NULL. */
struct symbols *symbols_new(const char *program);
/* The strings of every frame that it named go with it. */
void symbols_free(struct symbols *symbols);

/* Adds the frames at one address of a module: several, if calls were inlined there. */
void symbols_add_frames(struct symbols *symbols, struct bytes module, uint64_t offset,
                        frame_vec *frames);

/* Adds a whole stack, given the text of the process's /proc/PID/maps. The first address is an
 * instruction's, and the rest are return addresses. */
void symbols_add_stack(struct symbols *symbols, struct bytes maps, const uint64_t *addresses,
                       size_t count, frame_vec *frames);
