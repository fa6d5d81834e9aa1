/* Misbehaves in the way that the first word of its input names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN
static char text[1 << 18];
static const char *path;
static volatile int sink;
static char *page;

static void crash(void) { *(volatile int *)(size_t)sink = 1; }

static void *crash_in_thread(void *unused) {
    crash();
    return unused;
}

static void step(void) {
    for (int i = 0; i < 1000; i++) sink = 0;
}

static void spin(void) {
    for (;;) step();
}

static void spin_elsewhere(void) {
    for (;;) step();
}

static void leave_children(void) {
    for (int i = 0; i < 2; i++) {
        if (fork()) continue;
        if (i) setsid();
        for (;;) pause();
    }
}

static void leave_quietly(int number) { _exit(number == SIGSEGV ? 0 : 1); }

static void repair(int number) { mprotect(page, (size_t)number, PROT_READ | PROT_WRITE); }

static void fault_on_purpose(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, repair);
    *(volatile char *)page = 1;
    signal(SIGSEGV, SIG_DFL);
}

static int recurse(int depth) {
    volatile char padding[500] = {(char)depth};
    return sink ? 0 : recurse(depth + 1) + padding[0];
}

static void hoard(void) {
    for (int i = 0; i < 300; i++) memset(page = malloc(1 << 20), 1, 1 << 20);
    sleep(5);
}

static void print_gigabyte(void) {
    static char block[1 << 20];
    memset(block, '.', sizeof block);
    fputs("the head", stdout);
    for (int i = 0; i < 1024; i++) fwrite(block, 1, sizeof block, stdout);
    fputs("the tail", stdout);
}

/* The file that the input names counts the runs. */
static void crash_every_third_run(const char *counter) {
    FILE *file = fopen(counter, "a");
    fputc('.', file);
    long runs = ftell(file);
    fclose(file);
    if (runs % 3 == 1) crash();
}

static void smash(const char *from) {
    char small[8];
    for (volatile int i = 0; from[i]; i++) small[i] = from[i];
    sink = small[0] == 0;
}

static void check_twice(char which) {
    if (which == '1') abort();
    sink = 0;
    if (which == '2') abort();
}

static int is(const char *word) { return strncmp(text, word, strlen(word)) == 0; }

static void misuse_signals(void) {
    struct sigaction action = {.sa_handler = leave_quietly};
    if (is("handle sigaction")) sigaction(SIGSEGV, &action, NULL), crash();
    if (is("handle signal")) signal(SIGSEGV, leave_quietly), crash();
    if (is("handle fpe")) signal(SIGFPE, leave_quietly), sink = text[0] / sink;
    if (is("repair")) fault_on_purpose();
    if (is("repair and crash")) crash();
    if (is("raise")) raise(atoi(text + strlen("raise")));
    if (is("ignore term")) signal(SIGTERM, SIG_IGN), spin();
}

static void misuse_processes(void) {
    pthread_t thread;
    if (is("leave children")) leave_children();
    if (is("leave children and hang")) spin();
    if (is("child") && !fork()) crash();
    if (is("child")) wait(NULL);
    if (is("thread"))
        pthread_create(&thread, NULL, crash_in_thread, NULL), pthread_join(thread, NULL);
}

static void misuse_files(void) {
    if (is("close")) close(1), close(2);
    if (is("close and crash")) crash();
    if (is("flood")) print_gigabyte();
    if (is("say")) fputs(text, stderr);
    if (is("say and crash")) crash();
    if (is("read stdin") && getchar() != EOF) crash();
    if (is("change")) fclose(fopen(path, "w")), crash();
    if (is("delete")) unlink(path), crash();
}

int main(int argc, char **argv) {
    path = argc > 1 ? argv[1] + (strncmp(argv[1], "--in=", 5) ? 0 : 5) : "/dev/stdin";
    FILE *file = argc > 1 ? fopen(path, "rb") : stdin;
    if (!file) return 2;
    if (!fread(text, 1, sizeof text - 1, file) && getenv("EMPTY_CRASHES")) crash();
    if (is("crash")) crash();
    if (is("spin here")) spin();
    if (is("spin there")) spin_elsewhere();
    if (is("recurse")) recurse(0);
    if (is("hoard")) hoard();
    if (is("flaky ")) crash_every_third_run(text + strlen("flaky "));
    if (is("smash")) smash(text);
    if (is("check")) check_twice(text[strlen("check")]);
    if (is("exit")) return 139;
    misuse_signals();
    misuse_processes();
    misuse_files();
    return 0;
}
// NOLINTEND
