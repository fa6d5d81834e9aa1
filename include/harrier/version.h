/* The version of Harrier. */
#ifndef HARRIER_VERSION_H
#define HARRIER_VERSION_H

#include <harrier/error.h>

#define HARRIER_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, which may be newer than HARRIER_VERSION. */
HARRIER_API const char *harrier_version(void);

#ifdef __cplusplus
}
#endif

#endif
