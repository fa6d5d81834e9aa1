/* One tiny language, read in the way that the first argument names, from the file that the second
 * names or else from standard input. With HARNESS it is a harness that uses fmemopen. */
#include <harrier/target.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM = 8192 };

static char buffer[ROOM];
static const char *at, *end;

/* item = "nil" | "(" item ")" */
static bool item(void) {
    if (end - at >= 3 && memcmp(at, "nil", 3) == 0) {
        at += 3;
        return true;
    }
    if (at == end || *at++ != '(') return false;
    return item() && at < end && *at++ == ')';
}

static bool parse(const char *text, size_t size) {
    at = text;
    end = text + size;
    return size < ROOM && item() && at == end;
}

static bool by_fread(FILE *stream) { return parse(buffer, fread(buffer, 1, ROOM, stream)); }

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
    if (!stream || !by_fread(stream)) harrier_reject();
    if (stream) fclose(stream);
    return 0;
}
#else
/* In pieces, so that the position in the file matters. */
static bool by_read(FILE *stream) {
    size_t size = 0;
    for (ssize_t got; size < ROOM && (got = read(fileno(stream), buffer + size, 2)) > 0;)
        size += (size_t)got;
    return parse(buffer, size);
}

static bool by_fgets(FILE *stream) {
    return fgets(buffer, ROOM, stream) && parse(buffer, strlen(buffer)) &&
           ftell(stream) == end - buffer && getc(stream) == EOF;
}

static bool by_getc(FILE *stream) {
    size_t size = 0;
    for (int byte; size < ROOM && (byte = getc(stream)) != EOF;) buffer[size++] = (char)byte;
    return parse(buffer, size);
}

static bool by_getline(FILE *stream) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t size = getline(&line, &capacity, stream);
    bool valid = size > 0 && parse(line, (size_t)size);
    free(line);
    return valid;
}

/* The tracer does not see this call, and must know the copy by its content. */
static bool by_pread(FILE *stream) {
    ssize_t size = pread(fileno(stream), buffer, ROOM, 0);
    return size > 0 && parse(buffer, (size_t)size);
}

static bool by_mmap(FILE *stream) {
    struct stat file;
    if (fstat(fileno(stream), &file) != 0) return false;
    char *text = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    return text != MAP_FAILED && parse(text, (size_t)file.st_size);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        bool (*accepts)(FILE *);
    } readers[] = {{"read", by_read},  {"fread", by_fread},     {"fgets", by_fgets},
                   {"getc", by_getc},  {"getline", by_getline}, {"mmap", by_mmap},
                   {"pread", by_pread}};
    FILE *stream = argc > 2 ? fopen(argv[2], "r") : stdin;
    for (size_t i = 0; stream && argc > 1 && i < sizeof readers / sizeof *readers; i++)
        if (strcmp(argv[1], readers[i].name) == 0) return !readers[i].accepts(stream);
    return 2;
}
#endif
