/* How Harrier's functions report failure. */
#ifndef HARRIER_ERROR_H
#define HARRIER_ERROR_H

#define HARRIER_API __attribute__((visibility("default")))

typedef enum harrier_fault {
    HARRIER_BAD_INPUT = 2, /* the caller's arguments or files are at fault */
    HARRIER_FAILED = 3     /* Harrier or its environment is */
} harrier_fault;

/* The caller provides one; a function fills it in only when it fails. */
typedef struct harrier_error {
    harrier_fault fault;
    char message[2048]; /* place, cause and remedy; it may span lines */
} harrier_error;

#endif
