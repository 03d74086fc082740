/* -DNAME=first or second. */
#define JOIN(a, b) a##b
#define TABLE(name) JOIN(name, _table)
volatile long TABLE(NAME)[10] = {STEPS};

long NAME(void) {
    long sum = 0;
    for (int step = 0; step < STEPS; ++step) sum += TABLE(NAME)[0];
    return sum;
}
