/* Opening what a user names, which may be a pipe or a device as well as a file. */
#pragma once

#include "base/error.h"

/* A descriptor for reading, or -1. `what` is the kind of file, such as "input", for errors. A named
 * pipe that nothing writes to is refused, where open(2) would wait for ever. */
int stream_open(const char *path, const char *what, harrier_error *err);
