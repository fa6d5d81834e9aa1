/* The fork server of AFL++ 4.20 and later, which Debian 12 lacks, around a target that counts how
 * much of "FUZZ" it was given. The first argument is the version to claim. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMAND_FD = 198, ANSWER_FD = 199, MAP_SIZE = 100000 };
enum { WITH_MAP_SIZE = 0x1, WITH_SHARED_INPUT = 0x2, WITH_DICTIONARY = 0x800 };

static void say(uint32_t word) {
    if (write(ANSWER_FD, &word, sizeof word) != sizeof word) _exit(1);
}

static uint32_t hear(void) {
    uint32_t word;
    if (read(COMMAND_FD, &word, sizeof word) != sizeof word) _exit(1);
    return word;
}

static void *attach(const char *variable) {
    const char *id = getenv(variable);
    if (!id) _exit(1);
    return shmat((int)strtol(id, NULL, 10), NULL, 0);
}

static void run(uint8_t *map, const uint32_t *input) {
    const char *data = (const char *)(input + 1);
    uint32_t matched = 0;
    while (matched < 4 && matched < *input && data[matched] == "FUZZ"[matched]) matched++;
    map[MAP_SIZE - 1 - matched] = 1;
    if (matched == 4) abort();
    _exit(0);
}

int main(int argc, char **argv) {
    uint8_t *map = attach("__AFL_SHM_ID");
    const uint32_t *input = attach("__AFL_SHM_FUZZ_ID");
    uint32_t hello = 0x41464c00 + (argc > 1 ? (uint32_t)strtol(argv[1], NULL, 10) : 1);
    say(hello);
    if (hear() != ~hello) return 1;
    say(WITH_MAP_SIZE | WITH_SHARED_INPUT | WITH_DICTIONARY);
    say(MAP_SIZE);
    say(5);
    if (write(ANSWER_FD, "\4word", 5) != 5) return 1;
    say(hello);
    for (;;) {
        hear();
        pid_t worker = fork();
        if (!worker) run(map, input);
        say((uint32_t)worker);
        int status;
        waitpid(worker, &status, 0);
        say((uint32_t)status);
    }
}
