/* Uses what an ordinary program uses of a C library. It prints the same wherever it runs. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

_Thread_local int counter = 41;
_Thread_local _Alignas(64) long zeroed[9];
static int constructed;
static volatile double half = 0.5;
static volatile long long large = 1234567890123LL;

__attribute__((constructor)) static void construct(void) { constructed = 1; }
__attribute__((destructor)) static void destruct(void) { printf("destructor, with no newline"); }
static void say_goodbye(void) { puts("atexit"); }

static int ascending(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

static void numbers(void) {
    printf("%d %5u|%-5x|%lld %zu %" PRIu64 " %c %s %%\n", -7, 8U, 255, -large, sizeof large,
           UINT64_MAX, 'c', "text");
    printf("%f %.3e %g %10.2f %*.*Lf %d\n", half, 12345.678, 1e-5, -2.5, 8, 3, half * 3.0L, 9);
    printf("%.9f %.9f %.9f %.9f %.6f %ld\n", sqrt(half), sin(half), exp(half), pow(half, 1.5),
           logf((float)half), lround(half * 7));
    printf("%lld %lld %d\n", large / 1000, large % 1000, (int)((__int128)large * large % 1009));
    int values[] = {5, 3, 9, 1}, whole = 0;
    qsort(values, 4, sizeof *values, ascending);
    double real = 0;
    long long wide = 0;
    char word[8];
    const int found = sscanf("12 2.5e1 word 9876543210", "%d %lf %7s %lld", &whole, &real, word, &wide);
    printf("%d %d; %d %d %g %s %lld; %g\n", values[0], values[3], found, whole, real, word, wide,
           strtod("1.25", NULL));
    errno = 0;
    strtol("99999999999999999999", NULL, 10);
    printf("ERANGE %d\n", errno == ERANGE);
}

static void memory(void) {
    char *text = strdup("kept"), *other = malloc(100);
    text = realloc(text, 5000);
    void *aligned = NULL;
    const int failure = posix_memalign(&aligned, 4096, 100);
    printf("%s %d %d %d\n", text, (int)((uintptr_t)other % 16), failure, (int)((uintptr_t)aligned % 4096));
    volatile size_t too_much = SIZE_MAX / 4;
    void *volatile refused = malloc(too_much);
    printf("too much %d %d\n", refused == NULL, errno == ENOMEM);
    free(text), free(other), free(aligned);
    char *mapped = mmap(NULL, 10000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("mapped %d %d\n", mapped[9999], (int)((uintptr_t)mapped % 4096));
    munmap(mapped, 10000);
    long *volatile row = zeroed;
    printf("thread %d %ld %d, constructed %d\n", ++counter, row[8], (int)((uintptr_t)row % 64), constructed);
    static jmp_buf place;
    if (setjmp(place) == 0) longjmp(place, 1);
}

static void files(void) {
    static char written[9000], read_back[9000];
    memset(written, 'x', sizeof written - 1);
    FILE *file = fopen("first name", "w");
    fprintf(file, "17 lines\n");
    assert(fwrite(written, 3, 3000, file) == 3000 && fclose(file) == 0);
    file = fopen("first name", "a");
    fputs("last", file);
    fclose(file);
    assert(rename("first name", "second") == 0);
    struct stat status;
    assert(stat("second", &status) == 0 && S_ISREG(status.st_mode) && access("second", R_OK) == 0);

    file = fopen("second", "r");
    int number = 0;
    char line[20];
    assert(fscanf(file, "%d", &number) == 1);
    printf("%ld bytes; %d ends at %ld;", (long)status.st_size, number, ftell(file));
    printf("%s", fgets(line, sizeof line, file));
    assert(fread(read_back, 1, 9000, file) == 9000 && memcmp(written, read_back, 9000) == 0);
    printf("%s", fgets(line, sizeof line, file));
    printf(" %d", fgets(line, sizeof line, file) == NULL && feof(file));
    fseek(file, -2, SEEK_END);
    printf(" %c", getc(file));
    const char *mapped = mmap(NULL, 8, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    printf(" %.8s\n", mapped);
    fclose(file);
    assert(remove("second") == 0);
    file = fopen("second", "r");
    printf("%d %s\n", file == NULL, strerror(errno));
    fputs("flushed by exit", fopen("left open", "w"));
}

static double seconds(clockid_t clock) {
    struct timespec now;
    assert(clock_gettime(clock, &now) == 0 && now.tv_nsec >= 0 && now.tv_nsec < 1000000000);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void clocks(void) {
    const clock_t start = clock();
    const double before = seconds(CLOCK_MONOTONIC);
    while (clock() == start) continue;
    usleep(2000);
    struct timeval day;
    struct rusage usage;
    assert(gettimeofday(&day, NULL) == 0 && getrusage(RUSAGE_SELF, &usage) == 0);
    printf("clocks %d %d %d %d\n", seconds(CLOCK_MONOTONIC) - before > 0.0019,
           day.tv_usec < 1000000 && time(NULL) >= day.tv_sec, day.tv_sec >= 1000000000,
           usage.ru_utime.tv_sec < 1000 && clock() / CLOCKS_PER_SEC < 1000);
}

int main(int count, char **arguments) {
    atexit(say_goodbye);
    for (int number = 1; number < count; ++number) printf("[%s]\n", arguments[number]);
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) printf("<%s>", line);
    numbers();
    memory();
    files();
    clocks();
    fflush(NULL);
    fprintf(stderr, "to standard error");
    return count + 40;
}
