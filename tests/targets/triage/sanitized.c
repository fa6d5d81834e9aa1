/* A bug for each sanitizer, chosen by the first word of the input. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN
static char text[256];
static char *volatile block;
static volatile int sink, shared;

static void write_past_end(void) {
    block = malloc(4);
    block[4] = 1;
}

static void copy_too_much(void) {
    block = malloc(4);
    memcpy(text, block, strlen(text) + 4);
}

static void release(void) { free(block); }

static void use_after_free(void) {
    block = malloc(4);
    release();
    sink = block[0];
}

static void dereference_null(void) { *(volatile int *)(size_t)(sink + 8) = 1; }

static int recurse(int depth) {
    volatile char padding[500] = {(char)depth};
    return sink ? 0 : recurse(depth + 1) + padding[0];
}

static void leak(void) {
    for (int i = 0; i < 20; i++) block = malloc(77);
    block = NULL;
}

static void overflow_integer(void) {
    sink = INT_MAX;
    sink += text[0];
}

static void shift_too_far(void) { sink = 1 << text[0]; }

static void branch_on_garbage(void) {
    block = malloc(4);
    if (block[1]) puts("set");
}

static void *increment(void *unused) {
    for (int i = 0; i < 100000; i++) shared++;
    return unused;
}

static void race(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, increment, NULL);
    increment(NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *word;
        void (*bug)(void);
    } bugs[] = {
        {"write", write_past_end},  {"copy", copy_too_much}, {"freed", use_after_free},
        {"null", dereference_null}, {"leak", leak},          {"add", overflow_integer},
        {"shift", shift_too_far},   {"race", race},          {"garbage", branch_on_garbage}};
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 0;
    for (size_t i = 0; i < sizeof bugs / sizeof *bugs; i++)
        if (strncmp(text, bugs[i].word, strlen(bugs[i].word)) == 0) bugs[i].bug();
    return strncmp(text, "recurse", strlen("recurse")) == 0 ? recurse(0) : 0;
}
// NOLINTEND
