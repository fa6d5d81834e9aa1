#include "fuzz/cold_store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAP_BYTES = 16 << 20 };

void cold_store_open(struct cold_store *store, const char *folder) {
    *store = (struct cold_store){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600),
                                 .used = MAP_BYTES};
}

void cold_store_close(struct cold_store *store) {
    vec_each (map, &store->maps) munmap(*map, MAP_BYTES);
    vec_free(&store->maps);
    if (store->fd >= 0) close(store->fd);
}

static bool add_map(struct cold_store *store) {
    void *map = mmap(NULL, MAP_BYTES, PROT_READ, MAP_SHARED, store->fd,
                     (off_t)store->maps.count * MAP_BYTES);
    if (map == MAP_FAILED) return false;
    vec_push(&store->maps, map);
    store->used = 0;
    return true;
}

/* By a call and not through the map, where a full disk would be a signal. */
bool cold_store_add(struct cold_store *store, struct bytes *text) {
    size_t size = text->size + 1;
    if (store->fd < 0 || size > MAP_BYTES || (size > MAP_BYTES - store->used && !add_map(store)))
        return false;
    struct iovec parts[] = {{(void *)text->data, text->size}, {"", 1}};
    off_t at = (off_t)((store->maps.count - 1) * MAP_BYTES + store->used);
    if (pwritev(store->fd, parts, COUNT_OF(parts), at) != (ssize_t)size) return false;
    text->data = vec_last(&store->maps) + store->used;
    store->used += size;
    return true;
}

void cold_store_shed(const struct cold_store *store) {
    vec_each (map, &store->maps) madvise(*map, MAP_BYTES, MADV_DONTNEED);
}
