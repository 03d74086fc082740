/* Prints numbers of every size, ties among them, to 17 digits at most. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void print(double x) {
    printf("%.0e %.3e %.16e %g %.17g", x, x, x, x, x);
    if (!(fabs(x) >= 1e9)) printf(" %.0f %.2f %f", x, x, x);
    putchar('\n');
}

int main(void) {
    const double edges[] = {0, -0.0, 0.5, 0.46, 9.5, 999.995, DBL_MAX, DBL_MIN, 5e-324, INFINITY, NAN};
    for (size_t at = 0; at < sizeof edges / sizeof *edges; ++at) print(edges[at]);
    uint64_t state = 1;
    for (int step = 0; step < 5000; ++step) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double any;
        memcpy(&any, &state, sizeof any);
        if (isfinite(any)) print(any);
        print(ldexp((double)(state >> 40), -(int)(state >> 58)));
        print(step / -1000.0);
        print(step / 16.0);
    }
    return 0;
}
