/* What DWARF says about an address. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "finding/stack.h"

/* Finds the compilation unit. It needs no .debug_aranges, which clang leaves out. */
bool debug_unit_at(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit);

/* Adds a copy of `place` for each function at `address`, with what the unit knows filled in. */
void debug_add_frames(Dwarf_Die *unit, uint64_t address, struct frame place, struct arena *arena,
                      frame_vec *frames);

/* Fills in the function that the call around `address` names, if it is defined in the unit. */
bool debug_callee(Dwarf_Die *unit, uint64_t address, struct arena *arena, struct frame *callee);

/* Whether the unit is a part of Harrier's runtime. */
bool debug_unit_is_harriers(Dwarf_Die *unit);
