// A table of chains whose entries are mostly cold. Its argument is the number of look-ups. With
// -DSPLIT the cold part is apart.
#include <stdlib.h>

#define APART __attribute__((noipa))
enum { BUCKETS = 4096, ENTRIES = 20000 };

struct entry {
    long key;
#ifndef SPLIT
    char text[104];
#endif
    struct entry *next;
} *table[BUCKETS];
volatile long sink;

APART void put(long key) {
    struct entry *added = malloc(sizeof *added);
    added->key = key;
    added->next = table[key % BUCKETS];
    table[key % BUCKETS] = added;
}

APART int has(long key) {
    for (struct entry *it = table[key % BUCKETS]; it; it = it->next)
        if (it->key == key) return 1;
    return 0;
}

APART void seldom(void) {
    sink = 1;
}

int main(int count, char **words) {
    unsigned long state = 1;
    for (long at = -ENTRIES, end = atol(words[count - 1]); at < end; ++at) {
        state = state * 6364136223846793005 + 1442695040888963407;
        at < 0 ? put((state >> 33) % 40000) : (void)(sink = has((state >> 33) % 40000));
        if (at == end / 2) seldom();
    }
    return 0;
}
