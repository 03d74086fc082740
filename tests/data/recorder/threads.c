/* Four threads share out equal work, and add their results up under a lock. -DAPART puts their
   counters into lines of their own. */
#include <pthread.h>
#include <stdio.h>

#ifndef APART
#define APART 1
#endif
enum { THREADS = 4, ROUNDS = 20, STEPS = 2000 };

volatile long counters[THREADS * APART] __attribute__((aligned(64)));
long total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

__attribute__((noipa)) static void *work(void *number) {
    for (int round = 0; round < ROUNDS; ++round) {
        pthread_barrier_wait(&barrier);
        unsigned long value = 1;
        for (int step = 0; step < STEPS; ++step) {
            value = value * value + 3;
            ++counters[(long)number * APART];
        }
        pthread_mutex_lock(&lock);
        total += value & 1;
        pthread_mutex_unlock(&lock);
    }
    return 0;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, 0, THREADS);
    for (long at = 0; at < THREADS; ++at) pthread_create(&threads[at], 0, work, (void *)at);
    for (long at = 0; at < THREADS; ++at) pthread_join(threads[at], 0);
    printf("%ld\n", total);
}
