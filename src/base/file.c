#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stream.h"

static bool too_large(const char *path, const char *what, size_t limit, harrier_error *err) {
    bool whole = limit >= 1 << 20 && limit % (1 << 20) == 0;
    return fail(err, "%s: this %s is over the limit of %zu %s", path, what,
                whole ? limit >> 20 : limit, whole ? "MiB" : "bytes");
}

static bool read_all(int fd, const char *path, const char *what, size_t limit, struct buf *out,
                     harrier_error *err) {
    struct stat status;
    size_t expected =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (expected > limit) return too_large(path, what, limit, err);
    for (;;) {
        size_t room = out->size < expected ? expected - out->size : 4096;
        ssize_t got = read(fd, buf_reserve(out, room), room);
        if (got == 0) return true;
        if (got < 0 && errno != EINTR) return fail_errno(err, "cannot read the %s %s", what, path);
        if (got > 0) out->size += (size_t)got;
        if (out->size > limit) return too_large(path, what, limit, err);
    }
}

bool file_read(const char *path, const char *what, size_t limit, struct buf *out,
               harrier_error *err) {
    out->size = 0;
    int fd = stream_open(path, what, err);
    if (fd < 0) return false;
    bool ok = read_all(fd, path, what, limit, out, err);
    close(fd);
    return ok;
}

bool fd_write_all(int fd, struct bytes content) {
    for (size_t done = 0; done < content.size;) {
        ssize_t written = write(fd, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

/* Closes `fd` either way. */
static bool write_and_close(int fd, struct bytes content) {
    if (fd < 0) return false;
    bool ok = fd_write_all(fd, content);
    int cause = errno;
    if (close(fd) != 0) return false;
    errno = cause;
    return ok;
}

/* Writes a file that has no name until it is whole. Gives it `path`, or `spare` if that is taken.
 * Returns the name given; NULL if this file system cannot, or the write failed. */
static const char *write_unnamed(const char *folder, const char *path, const char *spare,
                                 struct bytes content) {
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) return NULL;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *given = NULL;
    if (fd_write_all(fd, content)) {
        if (linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
            given = path;
        else if (linkat(AT_FDCWD, link, AT_FDCWD, spare, AT_SYMLINK_FOLLOW) == 0)
            given = spare;
    }
    close(fd);
    return given;
}

static bool replace_file(const char *path, struct bytes content) {
    char *folder = path_folder(path);
    char *spare = mem_format("%s/.harrier-%d.tmp", folder, gettid());
    const char *given = write_unnamed(folder, path, spare, content);
    if (!given &&
        write_and_close(open(spare, O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0666), content))
        given = spare;
    bool ok = given == path || (given && rename(spare, path) == 0);
    int cause = errno;
    if (!ok) unlink(spare);
    free(spare);
    free(folder);
    errno = cause;
    return ok;
}

bool file_write(const char *path, struct bytes content, harrier_error *err) {
    /* A device or a pipe, such as /dev/stdout, is written to and never replaced. */
    struct stat status;
    bool special = stat(path, &status) == 0 &&
                   (!S_ISREG(status.st_mode) || string_starts_with(path, "/dev/std"));
    if (special ? write_and_close(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), content)
                : replace_file(path, content))
        return true;
    if (errno == ENOENT || errno == EISDIR || errno == ENOTDIR)
        return fail_errno(err, "cannot write %s", path);
    return fail_system_errno(err, "cannot write %s", path);
}

bool path_exists(const char *path) { return access(path, F_OK) == 0; }

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_join(const char *folder, const char *name) {
    size_t length = strlen(folder);
    return mem_format("%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "", name);
}

char *path_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? mem_copy(path, max_size(1, (size_t)(slash - path))) : mem_string(".");
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_leads_outside(const char *name) {
    if (name[0] == '/') return true;
    for (size_t length; *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        if (bytes_equal(bytes_at(name, length), bytes_of(".."))) return true;
    }
    return false;
}

char *path_absolute(const char *path) {
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here)) return mem_string(path);
    while (path[0] == '.' && path[1] == '/') path += 1 + strspn(path + 1, "/");
    return path_join(here, path);
}

char *support_path(const char *name, harrier_error *err) {
    char *program = realpath("/proc/self/exe", NULL);
    char *folder = path_folder(program ? program : ".");
    /* In the build folder, and installed (where unit tests find it too). */
    char *path = mem_format("%s/lib/harrier/%s", folder, name);
    if (!path_exists(path)) {
        char *prefix = path_folder(folder);
        free(path);
        path = mem_format("%s/lib/harrier/%s", prefix, name);
        free(prefix);
    }
    if (!path_exists(path)) {
        error_set(err, HARRIER_FAILED, "%s is missing; build or install Harrier again", path);
        free(path);
        path = NULL;
    }
    free(folder);
    free(program);
    return path;
}
