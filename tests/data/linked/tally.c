/* The user's own library. */
#include "tally.h"

#include <stdlib.h>

#ifndef START
#define START 7
#endif

int weights[32] = {1, 2, 3}; /* The program uses it too, and so may hold its copy. */
long history[16];
static long weighings;
__thread long marks[4];

__attribute__((noipa)) static long scaled(long value) { return value * 3 + START; }

long weigh(int count) {
    long sum = 0;
    for (int at = 0; at < count; ++at) {
        sum += weights[at]; /* weigh */
    }
    history[weighings++ % 16] = sum;
    return scaled(sum);
}

void mark(int slot) { marks[slot] += 2; }

struct node* push(struct node* next, long value) {
    struct node* fresh = malloc(sizeof *fresh); /* push */
    fresh->value = value;
    fresh->next = next;
    return fresh;
}
