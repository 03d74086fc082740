/* Allocates before, between and within the calls of `kernel`. Its arguments are how long it idles
   before each of three, and how many passes each makes. With a third it crashes at the end. */
#include <stdlib.h>

#define KEEP __attribute__((noipa))
enum { COUNT = 2048 };

struct item { double weight, rest[7]; };
struct note { struct note *next; long text[3]; } *notes;
long generation;

KEEP static void *checked(size_t size) {
    void *block = malloc(size);
    if (!block) abort();
    return block;
}

KEEP static void idle(long steps) {
    for (volatile long step = 0; step < steps; ++step) {
        if (step % 1000 != 0) continue;
        struct note *note = checked(sizeof *note);
        note->next = notes;
        notes = note;
        if (step % 2000 == 0) notes = note->next, free(note);
    }
    ++generation;
}

KEEP static double kernel(const struct item *items, long passes) {
    double sum = 0;
    for (long pass = 0; pass < passes; ++pass)
        for (int at = 0; at < COUNT; ++at)
            sum += items[at].weight * 2.5;
    for (const struct note *note = notes; note; note = note->next)
        sum += 1;
    return sum;
}

KEEP static double run(long steps, long passes) {
    idle(steps);
    struct item *items = checked(COUNT * sizeof *items);
    for (int at = 0; at < COUNT; ++at) items[at].weight = at;
    double sum = 0;
    for (int call = 0; call < 3; ++call) {
        idle(steps);
        sum += kernel(items, passes);
    }
    free(items);
    return sum;
}

KEEP static void crash(const long *nowhere) { generation += nowhere[1]; }

int main(int count, char **words) {
    const double sum = run(atol(words[1]), atol(words[2]));
    if (count > 3) crash(0);
    return sum < 0;
}
