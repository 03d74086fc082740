// A branch follows a long pattern, which a predictor needs many turns to learn, and which changes
// too often for the windows alone to teach it.
#include <stdlib.h>

volatile long sink;
char pattern[1000];

int main(void) {
    for (int phase = 0; phase < 30; ++phase) {
        for (int at = 0; at < 1000; ++at) pattern[at] = rand() & 1;
        for (int pass = 0; pass < 400; ++pass)
            for (int at = 0; at < 1000; ++at)
                if (pattern[at]) sink = at;
    }
    return 0;
}
