/* An ordinary program, which reads the file named or standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char line[64] = "";
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || !fgets(line, sizeof line, file) || strncmp(line, "begin ", 6) != 0) _exit(1);
    if (strncmp(line + 6, "trouble", 7) == 0) abort();
    return fclose(file);
}
