/* An oracle around a program's query building, on an in-memory SQLite database.
 *
 *     sqlite_oracle concatenated|quoted INPUT
 */
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

enum { ACCEPTED = 0, TROUBLE = 2, REJECTED = 180 };

/* The code under test. %s puts the name in as it is, which is the bug; %q doubles its quotes. */
static char *build_query(const char *name, int quoted) {
    if (quoted) return sqlite3_mprintf("SELECT id FROM users WHERE (name = '%q')", name);
    return sqlite3_mprintf("SELECT id FROM users WHERE (name = '%s')", name);
}

int main(int argc, char **argv) {
    if (argc != 3 || (strcmp(argv[1], "concatenated") != 0 && strcmp(argv[1], "quoted") != 0)) {
        fprintf(stderr, "usage: sqlite_oracle concatenated|quoted INPUT\n");
        return TROUBLE;
    }
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK ||
        sqlite3_exec(database, "CREATE TABLE users (id, name)", NULL, NULL, NULL) != SQLITE_OK) {
        fprintf(stderr, "sqlite_oracle: %s\n", sqlite3_errmsg(database));
        return TROUBLE;
    }
    /* Without ATTACH and VACUUM INTO, no query can touch a file. */
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    char *query = build_query(argv[2], strcmp(argv[1], "quoted") == 0);
    int outcome = sqlite3_exec(database, query, NULL, NULL, NULL);
    sqlite3_free(query);
    sqlite3_close(database);
    return outcome == SQLITE_OK ? ACCEPTED : REJECTED;
}
