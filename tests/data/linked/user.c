/* Uses libtally.so and the C library. With an argument, it opens that as a plugin. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tally.h"

__thread int tls[8];
long total = 5;

__attribute__((noipa)) void count(int slot) { tls[slot] += 1; }

__attribute__((noipa)) void fill(void) {
    for (int at = 0; at < 32; ++at) {
        weights[at] = at; /* fill */
    }
}

__attribute__((noipa)) long use_heap(void) {
    volatile long* block = malloc(100 * sizeof *block); /* block */
    long sum = 0;
    for (int at = 0; at < 100; ++at) block[at] = at;
    for (int at = 0; at < 50; ++at) sum += block[at];
    free((void*)block);
    return sum;
}

__attribute__((noipa)) long once_more(void) { return weigh(4) + 1; }

int main(int argc, char** argv) {
    fill();
    for (int round = 0; round < 5; ++round) total += weigh(32);
    total += once_more();
    total += use_heap();
    struct node* list = NULL;
    for (int at = 0; at < 12; ++at) list = push(list, at);
    for (struct node* it = list; it != NULL; it = it->next) total += it->value;
    for (int at = 0; at < 20; ++at) count(at % 2 ? 3 : 5);
    for (int at = 0; at < 6; ++at) mark(at % 3);
    if (argc > 1) {
        void* plugin = dlopen(argv[1], RTLD_NOW);
        long (*plug)(int) = (long (*)(int))dlsym(plugin, "plug");
        total += plug(24);
    }
    return 0;
}
