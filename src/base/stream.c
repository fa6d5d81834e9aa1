#include "base/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* A shell opens a pipe for its writer as it starts the command, so this is ample. */
enum { WRITER_SECONDS = 2 };

/* tee(2) looks into a pipe and takes nothing. It gives 0 only if there is no writer. */
static bool has_writer(int fd) {
    int spare[2];
    if (pipe2(spare, O_CLOEXEC) != 0) return true;
    bool found = tee(fd, spare[1], 1, SPLICE_F_NONBLOCK) != 0;
    close(spare[0]);
    close(spare[1]);
    return found;
}

static bool is_abandoned_pipe(int fd) {
    struct stat status;
    struct pollfd data = {fd, .events = POLLIN};
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
           poll(&data, 1, WRITER_SECONDS * 1000) <= 0 && !has_writer(fd);
}

int stream_open(const char *path, const char *what, harrier_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set_errno(err, HARRIER_BAD_INPUT, "cannot open the %s %s", what, path);
        return -1;
    }
    if (is_abandoned_pipe(fd)) {
        error_set(err, HARRIER_BAD_INPUT,
                  "%s: this %s is a pipe that nothing has opened for writing in %d s; start the "
                  "writer first",
                  path, what, WRITER_SECONDS);
        close(fd);
        return -1;
    }
    fcntl(fd, F_SETFL, 0);
    return fd;
}
