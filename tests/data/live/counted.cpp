// Each scenario touches a known number of fresh pages. The first argument names one.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define CALLED extern "C" __attribute__((noipa))

CALLED void touch(long pages) {
    const long size = sysconf(_SC_PAGESIZE);
    void* block = mmap(nullptr, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; ++page) static_cast<volatile char*>(block)[page * size] = 1;
    munmap(block, pages * size);
}

volatile long sink;

CALLED void descend(int levels) {
    touch(100);
    if (levels > 1) descend(levels - 1);
    sink = sink + 1;
}

CALLED void in_threads(int count) {
    std::vector<std::thread> threads;
    for (int at = 0; at < count; ++at) threads.emplace_back(touch, 1000);
    for (std::thread& thread : threads) thread.join();
}

CALLED void end_thread() {
    touch(1000);
    syscall(SYS_exit, 0);
}

CALLED void unwind_thread() {
    touch(1000);
    pthread_exit(nullptr);
}

void tidy_after_unwinding() {
    struct Tidy {
        ~Tidy() { touch(500); }
    } const tidy;
    unwind_thread();
}

pthread_barrier_t all_inside;

CALLED void overlap() {
    pthread_barrier_wait(&all_inside);
    touch(1000);
    pthread_barrier_wait(&all_inside);
}

void overlap_in_two_threads() {
    pthread_barrier_init(&all_inside, nullptr, 2);
    std::thread other(overlap);
    overlap();
    other.join();
}

CALLED void stages(int round) {
    touch(100);  // first stage
    touch(200);  // second stage
    if (round == 2) return;
    touch(400);  // third stage
    sink = 0;    // after the stages
}

std::jmp_buf escape;

CALLED void leave(int how) {
    touch(100);
    if (how == 1) throw how;
    if (how == 3) std::longjmp(escape, 1);
    if (how == 5) std::exit(7);
}

CALLED long spin(long turns) {
    for (long turn = 0; turn < turns; ++turn) sink = turn;
    return turns;
}

CALLED void nap() {
    for (int time = 0; time < 20; ++time) usleep(200);
}

CALLED void unused() { sink = 1; }

static inline __attribute__((always_inline)) void merged() { touch(sink + 1); }

void leave_in_every_way() {
    for (volatile int how = 0; how <= 5; how = how + 1) {
        try {
            if (setjmp(escape) == 0) leave(how);
        } catch (int) {
        }
        touch(1000);
    }
}

int main(int count, char** words) {
    const std::string scenario = count > 1 ? words[1] : "pages";
    touch(1);
    for (int call = 0; scenario == "pages" && call < 5; ++call) touch(1000);
    for (int round = 0; scenario == "stages" && round < 4; ++round) stages(round);
    for (int call = 0; scenario == "spin" && call < 3; ++call) spin(10'000'000);
    for (int call = 0; scenario == "sine" && call < 7; ++call) sink = std::sin(sink + call) * 9;
    for (long turn = 0; scenario == "rare" && turn < 50'000'000; ++turn) {
        if (turn == sink) spin(0);
    }
    while (scenario == "endless") spin(0);
    for (int call = 0; scenario == "ending" && call < 3; ++call) std::thread(end_thread).join();
    if (scenario == "recursion") descend(4);
    if (scenario == "watched") std::thread(descend, 4).join();
    if (scenario == "unwinding") std::thread(tidy_after_unwinding).join();
    if (scenario == "overlap") overlap_in_two_threads();
    if (scenario == "threads") in_threads(4);
    if (scenario == "leave") leave_in_every_way();
    if (scenario == "nap") nap();
    if (scenario == "inlined") merged();
    if (scenario == "exec") execl(words[0], words[0], "pages", nullptr);
    if (scenario == "crash") std::raise(SIGSEGV);
    if (scenario == "plugin") {
        using Function = double (*)(int);
        void* library = dlopen(words[2], RTLD_NOW);
        for (int call = 0; call < 3; ++call)
            reinterpret_cast<Function>(dlsym(library, "plugged_in"))(call);
    }
    for (int at = 2; scenario == "echo" && at < count; ++at) std::printf("<%s>\n", words[at]);
    return 0;
}
