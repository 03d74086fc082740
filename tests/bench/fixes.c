// Kernels before and after a fix, to hold the model's speed-ups against the clock.
//
//   fixes             lists them
//   fixes NAME 0|1 N  runs one without or with its fix: once to warm up, and then N times in
//   `timed`.
//                     It prints how long each of those took, in nanoseconds.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noipa)) static void

static volatile long sink;
static volatile long seven = 7;

static unsigned long draw(void) {
    static unsigned long state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void* filled(size_t bytes) { return memset(aligned_alloc(4096, bytes), 0, bytes); }

enum { side = 1024, padded_side = side + 16, many = 1 << 20, nodes = 1 << 17, few = 2048 };
static long* numbers;
static double* reals;

static void make_numbers(void) {
    numbers = filled(sizeof(long) * side * padded_side);
    for (long at = 0; at < many; ++at) numbers[at] = (long)(draw() % 256);
}

static inline void sum_columns(long width, long rows, long passes) {
    long sum = 0;
    for (long pass = 0; pass < passes; ++pass)
        for (long column = 0; column < side; ++column)
            for (long row = 0; row < rows; ++row) sum += numbers[row * width + column];
    sink = sum;
}

KERNEL by_column(void) { sum_columns(side, side, 1); }
KERNEL short_columns(void) { sum_columns(side, 64, 16); }
KERNEL padded_columns(void) { sum_columns(side + 8, 64, 16); }

KERNEL by_row(void) {
    long sum = 0;
    for (long at = 0; at < many; ++at) sum += numbers[at];
    sink = sum;
}

KERNEL by_row_backwards(void) {
    long sum = 0;
    for (long at = many - 1; at >= 0; --at) sum += numbers[at];
    sink = sum;
}

KERNEL by_row_with_prefetch(void) {
    long sum = 0;
    for (long at = 0; at < many; ++at) {
        __builtin_prefetch(&numbers[at + 64]);
        sum += numbers[at];
    }
    sink = sum;
}

static struct body {
    long position, rest[14], speed;
}* bodies;
static struct hot_body {
    long position, speed;
}* hot_bodies;

static void make_bodies(void) {
    bodies = filled(nodes * sizeof *bodies);
    hot_bodies = filled(nodes * sizeof *hot_bodies);
}

KERNEL move_bodies(void) {
    for (long pass = 0; pass < 4; ++pass)
        for (long at = 0; at < nodes; ++at) bodies[at].position += bodies[at].speed;
}

KERNEL move_hot_bodies(void) {
    for (long pass = 0; pass < 4; ++pass)
        for (long at = 0; at < nodes; ++at) hot_bodies[at].position += hot_bodies[at].speed;
}

static inline void count_with_branch(long threshold) {
    long count = 0;
    for (long at = 0; at < many; ++at) {
        if (numbers[at] >= threshold) {
            __asm__ volatile("");
            count += numbers[at];
        }
    }
    sink = count;
}

static inline void count_without_branch(long threshold) {
    long count = 0;
    for (long at = 0; at < many; ++at) count += numbers[at] & -(long)(numbers[at] >= threshold);
    sink = count;
}

KERNEL random_branch(void) { count_with_branch(128); }
KERNEL random_mask(void) { count_without_branch(128); }
KERNEL steady_branch(void) { count_with_branch(0); }
KERNEL steady_mask(void) { count_without_branch(0); }

static struct node {
    struct node* next;
    long value, rest[6];
} *shuffled, *ordered;

static void make_lists(void) {
    shuffled = filled(nodes * sizeof *shuffled);
    ordered = filled(nodes * sizeof *ordered);
    for (long at = 0; at < nodes; ++at) {
        ordered[at].next = &ordered[(at + 1) % nodes];
        shuffled[at].next = &shuffled[at];
    }
    // Sattolo's shuffle leaves one cycle.
    for (long at = nodes - 1; at > 0; --at) {
        struct node* const other = &shuffled[draw() % (unsigned long)at];
        struct node* const next = shuffled[at].next;
        shuffled[at].next = other->next;
        other->next = next;
    }
}

static inline void walk(const struct node* node) {
    long sum = 0;
    for (long step = 0; step < 2L * nodes; ++step, node = node->next) sum += node->value;
    sink = sum;
}

KERNEL walk_shuffled(void) { walk(shuffled); }
KERNEL walk_ordered(void) { walk(ordered); }

KERNEL walk_four_at_once(void) {
    const struct node *a = shuffled, *b = shuffled + 1, *c = shuffled + 2, *d = shuffled + 3;
    long sum = 0;
    for (long step = 0; step < nodes / 2; ++step) {
        sum += a->value + b->value + c->value + d->value;
        a = a->next, b = b->next, c = c->next, d = d->next;
    }
    sink = sum;
}

static void make_reals(void) {
    reals = filled(few * sizeof *reals);
    for (long at = 0; at < few; ++at) reals[at] = 1 + (double)(draw() % 100) * 1e-9;
}

KERNEL one_product(void) {
    double product = 1;
    for (long pass = 0; pass < many / few; ++pass)
        for (long at = 0; at < few; ++at) product *= reals[at];
    sink = (long)product;
}

KERNEL four_products(void) {
    double a = 1, b = 1, c = 1, d = 1;
    for (long pass = 0; pass < many / few; ++pass)
        for (long at = 0; at < few; at += 4)
            a *= reals[at], b *= reals[at + 1], c *= reals[at + 2], d *= reals[at + 3];
    sink = (long)(a * b * c * d);
}

KERNEL one_product_unrolled(void) {
    double product = 1;
    for (long pass = 0; pass < many / few; ++pass)
        for (long at = 0; at < few; at += 4)
            product = product * reals[at] * reals[at + 1] * reals[at + 2] * reals[at + 3];
    sink = (long)product;
}

static inline void divide_in_turn(unsigned long divisor) {
    unsigned long value = 1;
    for (long step = 0; step < many / 2; ++step) value = value / divisor + 0x7fffffff;
    sink = (long)value;
}

KERNEL divide_by_variable(void) { divide_in_turn((unsigned long)seven); }
KERNEL divide_by_constant(void) { divide_in_turn(7); }

KERNEL divide_reals(void) {
    const double divisor = (double)seven;
    double sum = 0;
    for (long pass = 0; pass < many / few; ++pass)
        for (long at = 0; at < few; ++at) sum += reals[at] / divisor;
    sink = (long)sum;
}

KERNEL multiply_reals(void) {
    const double factor = 1 / (double)seven;
    double sum = 0;
    for (long pass = 0; pass < many / few; ++pass)
        for (long at = 0; at < few; ++at) sum += reals[at] * factor;
    sink = (long)sum;
}

static inline void walk_and_mix(unsigned long divisor) {
    const struct node* node = shuffled;
    unsigned long sum = 0;
    for (unsigned long step = 0; step < 2L * nodes; ++step, node = node->next)
        sum += step / divisor;
    sink = (long)sum + node->value;
}

KERNEL walk_and_divide(void) { walk_and_mix((unsigned long)seven); }
KERNEL walk_and_multiply(void) { walk_and_mix(7); }

static inline void hash_numbers(long step) {
    unsigned long hash = 0;
    for (long at = 0; at < many; at += step)
        for (long next = at; next < at + step; ++next)
            hash = hash * 0x100000001b3 + numbers[next % few];
    sink = (long)hash;
}

KERNEL hash_flat(void) { hash_numbers(1); }
KERNEL hash_in_tiles(void) { hash_numbers(256); }

enum { order = 128 };

static void make_matrices(void) { reals = filled(sizeof(double) * 3 * order * order); }

static inline void multiply_at(long i, long j, long k) {
    reals[i * order + j] += reals[(order + i) * order + k] * reals[(2 * order + k) * order + j];
}

KERNEL multiply_ijk(void) {
    for (long i = 0; i < order; ++i)
        for (long j = 0; j < order; ++j)
            for (long k = 0; k < order; ++k) multiply_at(i, j, k);
}

KERNEL multiply_ikj(void) {
    for (long i = 0; i < order; ++i)
        for (long k = 0; k < order; ++k)
            for (long j = 0; j < order; ++j) multiply_at(i, j, k);
}

static _Alignas(128) long counters[32];

static void* bump(void* counter) {
    for (long step = 0; step < many / 2; ++step)
        __atomic_fetch_add((long*)counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void bump_in_two_threads(long distance) {
    pthread_t other;
    pthread_create(&other, NULL, bump, &counters[distance]);
    bump(&counters[0]);
    pthread_join(other, NULL);
}

KERNEL bump_neighbours(void) { bump_in_two_threads(1); }
KERNEL bump_apart(void) { bump_in_two_threads(16); }

static const struct {
    const char* name;
    void (*prepare)(void);
    void (*versions[2])(void);
} fixes[] = {
    {"Rows in place of columns", make_numbers, {by_column, by_row}},
    {"Matrix product: ikj in place of ijk", make_matrices, {multiply_ijk, multiply_ikj}},
    {"Padding each row", make_numbers, {short_columns, padded_columns}},
    {"Splitting a struct", make_bodies, {move_bodies, move_hot_bodies}},
    {"A mask for a random branch", make_numbers, {random_branch, random_mask}},
    {"A list in the order of its addresses", make_lists, {walk_shuffled, walk_ordered}},
    {"Four lists at once", make_lists, {walk_shuffled, walk_four_at_once}},
    {"Four products in place of one", make_reals, {one_product, four_products}},
    {"A constant divisor", make_reals, {divide_by_variable, divide_by_constant}},
    {"Multiplying by the reciprocal", make_reals, {divide_reals, multiply_reals}},
    {"Two threads' counters in lines of their own", make_reals, {bump_neighbours, bump_apart}},
    {"A mask for a steady branch", make_numbers, {steady_branch, steady_mask}},
    {"Unrolling one product", make_reals, {one_product, one_product_unrolled}},
    {"A constant divisor beside a pointer chase", make_lists, {walk_and_divide, walk_and_multiply}},
    {"Prefetching a row", make_numbers, {by_row, by_row_with_prefetch}},
    {"Walking a row backwards", make_numbers, {by_row, by_row_backwards}},
    {"Tiling a hash", make_numbers, {hash_flat, hash_in_tiles}},
};

KERNEL timed(void (*kernel)(void)) {
    kernel();
    __asm__ volatile("");
}

static long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int count, char** words) {
    for (size_t at = 0; at < sizeof fixes / sizeof *fixes; ++at) {
        if (count != 4) puts(fixes[at].name);
        if (count != 4 || strcmp(words[1], fixes[at].name) != 0) continue;
        void (*const kernel)(void) = fixes[at].versions[words[2][0] == '1'];
        fixes[at].prepare();
        kernel();
        for (long runs = strtol(words[3], NULL, 10); runs > 0; --runs) {
            const long start = nanoseconds();
            timed(kernel);
            printf("%ld\n", nanoseconds() - start);
        }
    }
    return 0;
}
