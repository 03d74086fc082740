/* The allocator. picolibc's clears every block, which would warm the cache and cost more than many
   a kernel, and it searches one list of all free blocks. This one touches only headers, and spaces
   blocks as glibc does: 16-byte aligned, 8 bytes apart. */
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "linux.h"

/* A free block also ends in its size, so that the next one can find it and merge with it. */
struct Block {
    size_t size_and_marks;
    struct Block* next; /* In its bin, while it is free. The user's bytes start here. */
    struct Block** link;
};

enum { is_free = 1, follows_free = 2 };
enum { header = 8, step = 16, smallest = 32, exact_bins = 32 };

/* Onikiri grants any request, until its host has no memory left. */
static const size_t heap_limit = (size_t)4 << 30;

/* One for each small size, then one for each power of two. A bit is set for each that may hold a
   block. */
static struct Block* bins[64];
static uint64_t filled_bins;
/* The blocks end at `top`. No byte from `untouched` to `end` has been used, so all are zero. */
static char *top, *untouched, *end;
static size_t taken;

REPLACEABLE void* sbrk(ptrdiff_t change) {
    static uintptr_t now;
    if (now == 0) now = (uintptr_t)call_linux(linux_brk, 0, 0, 0, 0);
    const uintptr_t wanted = now + (uintptr_t)change;
    if (change != 0 && (uintptr_t)call_linux(linux_brk, (long)wanted, 0, 0, 0) != wanted)
        return (void*)(intptr_t)fail_with(ENOMEM);
    now = wanted;
    return (char*)wanted - change;
}

static struct Block* block_at(void* start, size_t offset) { return (void*)((char*)start + offset); }
static struct Block* block_of(void* pointer) { return (void*)((char*)pointer - header); }
static size_t size_of(const struct Block* block) { return block->size_and_marks & -(size_t)step; }
static struct Block* after(struct Block* block) { return block_at(block, size_of(block)); }
static bool is_last(struct Block* block) { return (char*)after(block) == top; }

static size_t block_size(size_t bytes) {
    if (bytes > heap_limit) bytes = heap_limit;
    return bytes + header < smallest ? smallest : (bytes + header + step - 1) & -(size_t)step;
}

static int bin_for(size_t size) {
    int bin = exact_bins - 1;
    if (size / step <= (size_t)bin) return (int)(size / step);
    for (size /= (size_t)step * exact_bins; size != 0; size /= 2) ++bin;
    return bin;
}

static void put_in_bin(struct Block* block, size_t size) {
    const int bin = bin_for(size);
    *block = (struct Block){size | is_free, bins[bin], &bins[bin]};
    if (block->next != NULL) block->next->link = &block->next;
    bins[bin] = block;
    filled_bins |= (uint64_t)1 << bin;
    ((size_t*)after(block))[-1] = size;
    after(block)->size_and_marks |= follows_free;
}

static void take_from_bin(struct Block* block) {
    *block->link = block->next;
    if (block->next != NULL) block->next->link = block->link;
    block->size_and_marks &= ~(size_t)is_free;
    after(block)->size_and_marks &= ~(size_t)follows_free;
}

static void absorb_next(struct Block* block) {
    if (is_last(block) || !(after(block)->size_and_marks & is_free)) return;
    take_from_bin(after(block));
    block->size_and_marks += size_of(after(block));
}

static void release(struct Block* block) {
    absorb_next(block);
    size_t size = size_of(block);
    if (block->size_and_marks & follows_free) {
        block = block_at(block, -((size_t*)block)[-1]);
        take_from_bin(block);
        size += size_of(block);
    }
    if ((char*)block + size == top) {
        top = (char*)block;
    } else {
        put_in_bin(block, size);
    }
}

/* Cuts `block` at `size`, and returns the second part. */
static struct Block* split(struct Block* block, size_t size) {
    const size_t rest = size_of(block) - size;
    block->size_and_marks -= rest;
    after(block)->size_and_marks = rest;
    return after(block);
}

static void shrink(struct Block* block, size_t size) {
    if (size_of(block) - size >= smallest) release(split(block, size));
}

/* Makes room for `size` bytes at `top`, which moves if the program has called sbrk itself. */
static bool reserve(size_t size) {
    if ((size_t)(end - top) >= size + header) return true;
    const size_t more = (size + ((size_t)128 << 10)) & -(size_t)4096;
    char* start = more > heap_limit - taken ? NULL : sbrk((ptrdiff_t)more);
    if (start == NULL || (intptr_t)start == -1) return fail_with(ENOMEM) == 0;
    if (start != end) {
        if (top != NULL) block_at(top, 0)->size_and_marks = 0; /* Nothing merges with this. */
        top = untouched = start + ((header - (uintptr_t)start) & (step - 1));
    }
    end = start + more;
    taken += more;
    return true;
}

static void extend_last(struct Block* block, size_t size) {
    block->size_and_marks += size - size_of(block);
    top = (char*)after(block);
    if (top > untouched) untouched = top;
}

static struct Block* reuse(size_t size) {
    for (int bin = bin_for(size); filled_bins >> bin != 0; ++bin) {
        if (filled_bins >> bin & 1) {
            for (struct Block* block = bins[bin]; block != NULL; block = block->next) {
                if (size_of(block) < size) continue;
                take_from_bin(block);
                shrink(block, size);
                return block;
            }
            if (bins[bin] == NULL) filled_bins ^= (uint64_t)1 << bin;
        }
    }
    return NULL;
}

static void* allocate(size_t bytes, bool cleared) {
    const size_t size = block_size(bytes);
    size_t used = bytes;
    struct Block* block = reuse(size);
    if (block == NULL) {
        if (!reserve(size)) return NULL;
        if ((size_t)(untouched - top) < used) used = (size_t)(untouched - top);
        block = block_at(top, 0);
        block->size_and_marks = 0;
        extend_last(block, size);
    }
    return cleared ? memset(block_at(block, header), 0, used) : block_at(block, header);
}

REPLACEABLE void* malloc(size_t bytes) { return allocate(bytes, false); }

REPLACEABLE void* calloc(size_t count, size_t size) {
    size_t bytes = 0;
    return allocate(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, true);
}

REPLACEABLE void free(void* pointer) {
    if (pointer != NULL) release(block_of(pointer));
}

REPLACEABLE void* realloc(void* pointer, size_t bytes) {
    if (pointer == NULL) return allocate(bytes, false);
    struct Block* block = block_of(pointer);
    if (bytes == 0) {
        release(block);
        return NULL;
    }
    const size_t size = block_size(bytes);
    const size_t kept = size_of(block) - header;
    if (size_of(block) < size) absorb_next(block);
    if (size_of(block) < size && is_last(block) && reserve(size - size_of(block)) && is_last(block))
        extend_last(block, size);
    if (size_of(block) >= size) {
        shrink(block, size);
        return pointer;
    }
    void* moved = allocate(bytes, false);
    if (moved == NULL) return NULL;
    memcpy(moved, pointer, kept);
    release(block);
    return moved;
}

REPLACEABLE void* memalign(size_t alignment, size_t bytes) {
    if ((alignment & (alignment - 1)) != 0 || alignment > heap_limit) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= step) return allocate(bytes, false);
    char* start = allocate(block_size(bytes) + alignment + smallest, false);
    if (start == NULL) return NULL;
    const size_t gap = smallest + (-(uintptr_t)(start + smallest) & (alignment - 1));
    struct Block* block = split(block_of(start), gap);
    release(block_of(start));
    shrink(block, block_size(bytes));
    return block_at(block, header);
}

REPLACEABLE void* aligned_alloc(size_t alignment, size_t bytes) {
    return memalign(alignment, bytes);
}

REPLACEABLE size_t malloc_usable_size(void* pointer) {
    return pointer == NULL ? 0 : size_of(block_of(pointer)) - header;
}

/* picolibc's would bring its malloc along. */
REPLACEABLE struct mallinfo mallinfo(void) {
    size_t unused = (size_t)(end - top);
    for (size_t bin = 0; bin < sizeof bins / sizeof bins[0]; ++bin)
        for (struct Block* it = bins[bin]; it != NULL; it = it->next) unused += size_of(it);
    return (struct mallinfo){.arena = taken, .uordblks = taken - unused, .fordblks = unused};
}
