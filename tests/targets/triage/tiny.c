/* As little as a target can do: it reads its file, and crashes if that begins with "!". */
#include <stdio.h>

int main(int argc, char **argv) {
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (file && fgetc(file) == '!') *(volatile int *)NULL = 1; // NOLINT
    return 0;
}
