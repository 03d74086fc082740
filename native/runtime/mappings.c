/* mmap, on the heap, for Onikiri maps no file. A mapping is a private copy. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "linux.h"

enum { page = 4096 };

struct Mapping {
    char* start;
    size_t size;
    void* block;
    struct Mapping* next;
};

static struct Mapping* mappings;

static int copy_file(int file, off_t offset, char* into, size_t size) {
    const off_t position = lseek(file, 0, SEEK_CUR);
    ssize_t count = position < 0 || lseek(file, offset, SEEK_SET) < 0 ? -1 : 1;
    for (size_t done = 0; count > 0 && done < size; done += (size_t)count)
        count = read(file, into + done, size - done);
    return count < 0 || lseek(file, position, SEEK_SET) < 0 ? -1 : 0;
}

REPLACEABLE void* mmap(void* hint, size_t size, int protection, int flags, int file, off_t offset) {
    (void)hint;
    const int writes_file =
        !(flags & MAP_ANONYMOUS) && (flags & MAP_SHARED) && (protection & PROT_WRITE);
    if (size == 0 || size > PTRDIFF_MAX || (flags & MAP_FIXED) || writes_file) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    struct Mapping* mapping = malloc(sizeof *mapping);
    char* block = calloc(size / page + 2, page);
    char* start = block == NULL ? NULL : block + (-(uintptr_t)block & (page - 1));
    if (mapping == NULL || block == NULL ||
        (!(flags & MAP_ANONYMOUS) && copy_file(file, offset, start, size) != 0)) {
        free(mapping);
        free(block);
        return MAP_FAILED;
    }
    *mapping = (struct Mapping){start, size, block, mappings};
    mappings = mapping;
    return start;
}

/* A part of a mapping stays where it is. */
REPLACEABLE int munmap(void* start, size_t size) {
    for (struct Mapping** link = &mappings; *link != NULL; link = &(*link)->next) {
        struct Mapping* mapping = *link;
        if (mapping->start != start || mapping->size > size) continue;
        *link = mapping->next;
        free(mapping->block);
        free(mapping);
        break;
    }
    return 0;
}
