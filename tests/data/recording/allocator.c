/* Allocates, resizes and frees at random, and checks that every block keeps its own bytes. */
#include <assert.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { slots = 200 };
static unsigned char *blocks[slots];
static size_t sizes[slots];

static void check(const unsigned char *block, size_t size, int byte) {
    while (size-- > 0) assert(block[size] == byte);
}

int main(void) {
    const char *start = sbrk(0);
    for (int step = 0; step < 40000; ++step) {
        const int slot = rand() % slots;
        const size_t size = 1 + (size_t)rand() % (rand() % 4 ? 300 : 20000);
        size_t alignment = 16;
        check(blocks[slot], sizes[slot], slot);
        const int choice = rand() % 4;
        if (choice != 0) free(blocks[slot]);
        if (choice == 0) {
            blocks[slot] = realloc(blocks[slot], size);
            check(blocks[slot], size < sizes[slot] ? size : sizes[slot], slot);
        } else if (choice == 1) {
            blocks[slot] = calloc(size, 1);
            check(blocks[slot], size, 0);
        } else if (choice == 2) {
            alignment <<= rand() % 9;
            blocks[slot] = memalign(alignment, size);
        } else {
            blocks[slot] = malloc(size);
        }
        assert((uintptr_t)blocks[slot] % alignment == 0 && malloc_usable_size(blocks[slot]) >= size);
        memset(blocks[slot], slot, sizes[slot] = size);
        if (step % 10000 == 0) memset(sbrk(100), 0xff, 100);
    }
    printf("%ld\n", (long)((char *)sbrk(0) - start));
    return 0;
}
