#include <harrier/version.h>

const char *harrier_version(void) { return HARRIER_VERSION; }
