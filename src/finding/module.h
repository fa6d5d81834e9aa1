/* One program or library, read with libdw. Not for two threads at once. */
#pragma once

#include "base/arena.h"
#include "finding/stack.h"

struct module;

/* Never fails: a file that cannot be read gives frames without names. Borrows `path`. */
struct module *module_open(const char *path);
void module_close(struct module *module);

/* The address at which the byte at `file_offset` is loaded, before any relocation. */
uint64_t module_address(const struct module *module, uint64_t file_offset);

/* Adds the frames at `address`, at least one. Their strings go in `arena`. */
void module_add_frames(struct module *module, uint64_t address, struct arena *arena,
                       frame_vec *frames);

/* The function named by the call whose last byte is at `address`, where DWARF records it. */
bool module_callee(struct module *module, uint64_t address, struct arena *arena,
                   struct frame *callee);
