/* Bugs that show only when a valid input nests certain constructs. A parser names each construct by
 * a letter as it goes in; BUGS lists patterns over the letters of those that are open. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the depth to go back to. A letter of 0 is no construct. */
int planted_enter(char letter);
void planted_leave(const int *depth);
/* Ends an input, and overflows a buffer if it was valid and matched a pattern. Returns `valid`. */
bool planted_finish(bool valid);

/* The construct is open until the end of the C block. */
#define PLANTED(letter)                                                                            \
    __attribute__((cleanup(planted_leave), unused)) const int planted_depth = planted_enter(letter)
