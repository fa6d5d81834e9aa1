/* A program with a main that aborts on "FUZZ", a byte at a time, so that coverage leads there.
 * With -DPERSISTENT it uses AFL++'s deferred fork server, loop and shared memory. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int rung;

static int climb(const unsigned char *data, long size) {
    if (size < 4 || data[0] != 'F') return 1;
    rung = 1;
    if (data[1] != 'U') return 0;
    rung = 2;
    if (data[2] != 'Z') return 0;
    rung = 3;
    if (data[3] == 'Z') abort();
    return 0;
}

#ifdef PERSISTENT
__AFL_FUZZ_INIT();

int main(void) {
    __AFL_INIT();
    const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(1000)) climb(data, __AFL_FUZZ_TESTCASE_LEN);
    return 0;
}
#else
int main(int argc, char **argv) {
    unsigned char data[16];
    int fd = argc > 1 ? open(argv[1], O_RDONLY) : STDIN_FILENO;
    return climb(data, read(fd, data, sizeof data));
}
#endif
