/* The baseline for bench/triage.py: runs PROGRAM on each file of FOLDER by posix_spawn, and no
 * more.
 */
#include <dirent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    DIR *folder = argc == 3 && chdir(argv[2]) == 0 ? opendir(".") : NULL;
    if (!folder) {
        fputs("usage: spawn_loop /PROGRAM FOLDER\n", stderr);
        return 2;
    }
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        pid_t child;
        char *arguments[] = {argv[1], entry->d_name, NULL};
        if (posix_spawn(&child, argv[1], NULL, NULL, arguments, environ) != 0) return 1;
        waitpid(child, NULL, 0);
    }
    return closedir(folder);
}
