/* A language that is seen only through the C library's string functions, on a copy of a copy. */
#include <harrier/target.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* word = "exact" | "anycase" | "prefix" [xyz]+ | "c" [+*] | "n" number */
static bool word(const char *text) {
    if (strcmp(text, "exact") == 0 || strcasecmp(text, "anycase") == 0) return true;
    if (strncmp(text, "prefix", 6) == 0) return text[6] && !text[6 + strspn(text + 6, "xyz")];
    if (*text == 'c') return text[1] && strchr("+*", text[1]) && !text[2];
    if (*text != 'n') return false;
    char *rest;
    strtoul(text + 1, &rest, 10);
    return rest > text + 1 && !*rest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *first = strndup((const char *)data, size), *second = calloc(size + 1, 1);
    memmove(second, first, strlen(first));
    if (strlen(second) < size || !word(second)) harrier_reject();
    free(first);
    free(second);
    return 0;
}
