/* 64 threads run the same code. The n-th to be made goes round its loop n times. */
#include <pthread.h>

enum { threads = 64 };

__thread volatile long own;

static void* work(void* rounds) {
    for (long at = 0; at < (long)rounds; ++at) {
        own = at; /* work */
    }
    return NULL;
}

int main(void) {
    pthread_t made[threads];
    for (long at = 0; at < threads; ++at) pthread_create(&made[at], NULL, work, (void*)(at + 1));
    for (long at = 0; at < threads; ++at) pthread_join(made[at], NULL);
    return 0;
}
