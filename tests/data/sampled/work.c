/* Work whose shares are known. The tests find lines by their comments. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef HEAVY
#define HEAVY 3
#endif
#define PAGE 4096
#define APART __attribute__((noipa, aligned(64)))
#define SPIN(turns) for (long i = 0, n = (turns); i < n; i++) { x = x * x + 1; __asm__("" : "+r"(x)); }

enum { TURNS = 400000, ROUNDS = 100 };

struct record { char key[PAGE], value[PAGE]; };

_Alignas(PAGE) char large[300][PAGE];
_Alignas(PAGE) char small[100][PAGE];
_Alignas(PAGE) char untouched[50][PAGE];
_Alignas(PAGE) char of_child[40][PAGE];
_Alignas(PAGE) char of_thread[30][PAGE];
_Alignas(PAGE) struct record records[20];
char *block;

unsigned long library_work(long turns);

APART unsigned long heavy(unsigned long x) {
    SPIN(HEAVY * TURNS) /* heavy loop */
    return x;
}

APART unsigned long light(unsigned long x) {
    SPIN(TURNS) /* light loop */
    return x;
}

APART unsigned long both(unsigned long x) {
    for (int round = 0; round < ROUNDS; round++) {
        x += heavy(x); /* heavy call */
        x += light(x);
    }
    return x;
}

APART void touch(char *start, int pages) {
    for (int page = 0; page < pages; page++)
        start[page * PAGE] = 1; /* touch */
}

APART void *in_thread(void *start) {
    unsigned long x = (unsigned long)start;
    touch(start, 30);
    SPIN(20 * TURNS)
    return (void *)x;
}

APART int in_child(unsigned long x) {
    touch(of_child[0], 40);
    SPIN(20 * TURNS)
    return x == 2;
}

APART int never_called(int x) { return x + 1; }

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (strcmp(mode, "again") == 0) return in_child(count);
    if (strcmp(mode, "family") == 0) {
        pthread_t thread;
        if (fork() == 0) _exit(in_child(count));
        /* This one has the program at other addresses. */
        if (fork() == 0) execl(words[0], words[0], "again", NULL);
        pthread_create(&thread, NULL, in_thread, of_thread);
        library_work(20 * TURNS);
        pthread_join(thread, NULL);
        while (wait(NULL) > 0) continue;
        return 0;
    }
    touch(large[0], 300);
    touch(small[0], 100);
    for (int at = 0; at < 20; at++) touch(records[at].value, 1);
    touch(block = malloc(200 * PAGE), 200);
    return both(count) == 2;
}
