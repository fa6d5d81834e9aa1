#include <cJSON.h>

#include "subject.h"

static bool parses(const char *text, size_t size) {
    char *copy = terminated(text, size);
    cJSON *root = copy ? cJSON_ParseWithOpts(copy, NULL, true) : NULL;
    bool valid = root != NULL;
    cJSON_Delete(root);
    free(copy);
    return valid;
}
