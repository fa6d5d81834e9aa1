/* How a traced twin is compiled and linked, as words separated by spaces. The compile flags are not
 * for linking: no sanitizer's runtime is wanted, as the tracer has the hooks. */
#pragma once

/* Without jump tables, `cover` can read every branch off the code. */
#define TWIN_COMMON_FLAGS                                                                          \
    "-O0 -fno-builtin -U_FORTIFY_SOURCE -finstrument-functions -fno-jump-tables "

#define TWIN_CLANG_FLAGS                                                                           \
    TWIN_COMMON_FLAGS "-fsanitize-coverage=bb,no-prune,trace-pc,trace-cmp,trace-loads,trace-"      \
                      "stores"

/* As well, once the source is preprocessed. The thread sanitizer's pass is here only to turn copies
 * of structs into calls of memcpy. */
#define TWIN_CLANG_COPY_FLAGS                                                                      \
    "-fsanitize=thread -mllvm -tsan-instrument-memory-accesses=0 "                                 \
    "-fno-sanitize-thread-func-entry-exit -fno-sanitize-thread-atomics"

#define TWIN_GCC_FLAGS                                                                             \
    TWIN_COMMON_FLAGS                                                                              \
    "-fsanitize-coverage=trace-pc,trace-cmp -fsanitize=kernel-address -U__SANITIZE_ADDRESS__ "     \
    "--param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0 "                     \
    "--param=asan-globals=0"

#define TWIN_LINK_FLAGS                                                                            \
    "-Wl,--wrap=memcmp,--wrap=bcmp,--wrap=strcmp,--wrap=strncmp,--wrap=strcasecmp"                 \
    ",--wrap=strncasecmp,--wrap=strchr,--wrap=memchr,--wrap=strstr,--wrap=strspn,--wrap=strcspn"   \
    ",--wrap=strpbrk,--wrap=memcpy,--wrap=memmove,--wrap=strcpy,--wrap=strncpy"                    \
    ",--wrap=strdup,--wrap=strndup,--wrap=realloc,--wrap=free,--wrap=read,--wrap=fread"            \
    ",--wrap=fgets,--wrap=getline,--wrap=getdelim,--wrap=getc,--wrap=fgetc,--wrap=getchar"         \
    ",--wrap=getc_unlocked,--wrap=getchar_unlocked,--wrap=mmap,--wrap=mmap64,--wrap=fmemopen"

/* As well, for C++: --wrap does not reach into a shared libstdc++. */
#define TWIN_CXX_LINK_FLAGS "-static-libstdc++"
