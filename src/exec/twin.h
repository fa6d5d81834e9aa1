/* The traced twin: the -O0 build with load, compare and call hooks that rides inside every program
 * that `harrier cc` links. */
#pragma once

#include "base/error.h"

bool twin_exists(const char *program);
/* Writes the twin of `program` to `path` as an executable. If there is none, the error says why and
 * what to do. What is untraced in it goes to `notices`. */
bool twin_extract(const char *program, const char *path, struct notices notices,
                  harrier_error *err);
