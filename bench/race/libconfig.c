#include <libconfig.h>

#include "subject.h"

static bool parses(const char *text, size_t size) {
    char *copy = terminated(text, size);
    bool valid = copy && !strstr(copy, "@include"); /* which would open files */
    if (valid) {
        config_t config;
        config_init(&config);
        valid = config_read_string(&config, copy);
        config_destroy(&config);
    }
    free(copy);
    return valid;
}
