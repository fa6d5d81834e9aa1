/* How the input gets into a program that has a main: read, stdio and mmap. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/trace/state.h"

/* A harness may give its input to the parser as a stream. */
static FILE *memory_stream;

static bool is_input_file(int fd) {
    struct stat opened, input;
    return tracer.path && fstat(fd, &opened) == 0 && stat(tracer.path, &input) == 0 &&
           opened.st_ino == input.st_ino && opened.st_dev == input.st_dev;
}

/* These two say where in the input the next byte comes from; -1 if it is from something else. */
static long file_position(int fd) {
    if (!tracing()) return -1;
    settle_store();
    int saved = errno;
    long position = is_input_file(fd) ? lseek(fd, 0, SEEK_CUR) : -1;
    errno = saved;
    return position;
}

static long stream_position(FILE *stream) {
    static FILE *known; /* so that getc is not two more system calls for each byte */
    static uint16_t known_in_run;
    if (!tracing()) return -1;
    settle_store();
    int saved = errno;
    bool is_input = (stream == known && known_in_run == tracer.run) || stream == memory_stream ||
                    is_input_file(fileno(stream));
    long position = is_input ? ftell(stream) : -1;
    if (is_input) {
        known = stream;
        known_in_run = tracer.run;
    }
    errno = saved;
    return position;
}

static void filled(const void *to, long position, ssize_t size) {
    if (position >= 0 && size > 0) harrier_trace_filled(to, (size_t)position, (size_t)size);
}

WRAP(ssize_t, read, int fd, void *to, size_t size) {
    long position = file_position(fd);
    ssize_t got = __real_read(fd, to, size);
    filled(to, position, got);
    return got;
}

void harrier_trace_read_head(void) {
    enum { SHORTEST_KNOWN = 2 }; /* One byte is found everywhere. */
    bool is_wanted = tracer.path && tracer.size >= SHORTEST_KNOWN && tracer.size < HEAD_SIZE;
    /* A parser may well have an `open` or a `close` of its own. */
    int fd = is_wanted ? (int)syscall(SYS_openat, AT_FDCWD, tracer.path, O_RDONLY | O_CLOEXEC) : -1;
    tracer.has_whole_copy =
        fd < 0 || __real_read(fd, tracer.head, HEAD_SIZE) != (ssize_t)tracer.size;
    if (fd >= 0) syscall(SYS_close, fd);
}

void harrier_trace_adopt(const uint8_t *address) {
    enum { PAGE = 4096 }; /* The next may not be there. */
    size_t room = PAGE - (uintptr_t)address % PAGE;
    for (size_t i = 1; i < tracer.size && i < room; i++)
        if (address[i] != tracer.head[i]) return;
    if (room < 2) return;
    tracer.labelled = tracer.has_whole_copy = true;
    for (size_t i = 0; i <= tracer.size; i++)
        shadow_put(address + i, LABEL_INPUT, (uint32_t)i, i < tracer.size ? tracer.head[i] : 0);
}

WRAP(size_t, fread, void *to, size_t size, size_t count, FILE *stream) {
    long position = stream_position(stream);
    size_t got = __real_fread(to, size, count, stream);
    filled(to, position, (ssize_t)(got * size));
    return got;
}

WRAP(char *, fgets, char *to, int size, FILE *stream) {
    long position = stream_position(stream);
    char *line = __real_fgets(to, size, stream);
    if (line) filled(to, position, (ssize_t)strlen(line));
    return line;
}

WRAP(ssize_t, getdelim, char **line, size_t *capacity, int delimiter, FILE *stream) {
    long position = stream_position(stream);
    ssize_t got = __real_getdelim(line, capacity, delimiter, stream);
    filled(*line, position, got);
    return got;
}

WRAP(ssize_t, getline, char **line, size_t *capacity, FILE *stream) {
    return __wrap_getdelim(line, capacity, '\n', stream);
}

static int next_byte(FILE *stream, int (*get)(FILE *)) {
    long position = stream_position(stream);
    int byte = get(stream);
    if (position >= 0) harrier_trace_got_byte((uint32_t)position, byte);
    return byte;
}

WRAP(int, getc, FILE *stream) { return next_byte(stream, __real_getc); }
WRAP(int, fgetc, FILE *stream) { return next_byte(stream, __real_fgetc); }
WRAP(int, getc_unlocked, FILE *stream) { return next_byte(stream, __real_getc_unlocked); }
WRAP(int, getchar, void) { return next_byte(stdin, __real_getc); }
WRAP(int, getchar_unlocked, void) { return next_byte(stdin, __real_getc_unlocked); }

static void *mapped(void *memory, int fd, off_t offset) {
    if (memory != MAP_FAILED && !offset && file_position(fd) >= 0) tracer.input = memory;
    return memory;
}

WRAP(void *, mmap, void *at, size_t size, int access, int flags, int fd, off_t offset) {
    return mapped(__real_mmap(at, size, access, flags, fd, offset), fd, offset);
}
WRAP(void *, mmap64, void *at, size_t size, int access, int flags, int fd, off_t offset) {
    return mapped(__real_mmap64(at, size, access, flags, fd, offset), fd, offset);
}

WRAP(FILE *, fmemopen, void *memory, size_t size, const char *mode) {
    FILE *stream = __real_fmemopen(memory, size, mode);
    if (tracing() && size && *mode == 'r' && offset_of(memory) == 0) memory_stream = stream;
    return stream;
}
