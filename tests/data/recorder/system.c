/* Has the kernel do all kinds of things to it, and reads each result. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
enum { PAGE = 4096, BIG = 1 << 20 };

static char input[64];
static volatile long handled, sum;
static sigjmp_buf recovery;

KEEP static void on_signal(int number, siginfo_t *info, void *context) {
    handled += info->si_signo;
    if (number == SIGSEGV) siglongjmp(recovery, 1);
}

KEEP static void interrupted(void) { raise(SIGUSR1); }
KEEP static void has_read(void) { sum += input[0]; }

KEEP static void use_plugin(const char *path, const char *name) {
    void *plugin = dlopen(path, RTLD_NOW);
    sum += ((long (*)(void))dlsym(plugin, name))();
    dlclose(plugin);
}

int main(int count, char **words) {
    const int file = open(words[1], O_RDONLY);
    if (read(file, input, sizeof input - 1) > 0) has_read();
    char *mapped = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    sum += mapped[1]++ + mapped[PAGE - 1];
    madvise(mapped, PAGE, MADV_DONTNEED);
    sum += mapped[1];

    char *grown = malloc(BIG);
    grown[BIG / 2] = 7;
    char *in_the_way = malloc(BIG);
    grown = realloc(grown, 8 * BIG);
    sum += grown[BIG / 2] + grown[4 * BIG] + in_the_way[9];
    free(in_the_way);

    static char own_stack[1 << 16];
    sigaltstack(&(stack_t){own_stack, 0, sizeof own_stack}, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    for (int turn = 0; turn < 3; ++turn) interrupted();
    if (!sigsetjmp(recovery, 1)) sum += *(volatile long *)8;

    use_plugin(words[2], "first");
    use_plugin(words[3], "second");
    if (fork() == 0) execlp("echo", "echo", "child", NULL);
    wait(0);
    printf("%ld %ld\n", handled, sum);
    return 3;
}
