// Each kind of allocator, wrapper and type that cycleprof names. Built with runtime.c.
#include <cstddef>
#include <cstdint>
#include <new>

#define KERNEL __attribute__((noipa))

extern "C" {
void* malloc(std::size_t size);
void free(void* pointer);
void* memset(void* destination, int byte, std::size_t size);
void* memcpy(void* destination, const void* source, std::size_t size);

KERNEL void* calloc(std::size_t count, std::size_t size) {
    return memset(malloc(count * size), 0, count * size);
}
KERNEL void* realloc(void* old, std::size_t size) {
    if (size > (1 << 20)) return nullptr;
    void* moved = memcpy(malloc(size), old, *(static_cast<std::size_t*>(old) - 2));
    free(old);
    return moved;
}
KERNEL void* aligned_alloc(std::size_t alignment, std::size_t size) {
    const auto start = reinterpret_cast<std::uintptr_t>(malloc(size + alignment));
    return reinterpret_cast<void*>((start + alignment - 1) & ~(alignment - 1));
}
KERNEL int posix_memalign(void** result, std::size_t alignment, std::size_t size) {
    *result = aligned_alloc(alignment, size);
    return 0;
}
}

KERNEL void* operator new(std::size_t size) { return malloc(size); }
KERNEL void* operator new[](std::size_t size) { return malloc(size); }
KERNEL void* operator new(std::size_t size, std::align_val_t alignment) {
    return aligned_alloc(static_cast<std::size_t>(alignment), size);
}
KERNEL void operator delete(void* pointer, std::size_t) noexcept { free(pointer); }
KERNEL void operator delete[](void* pointer) noexcept { free(pointer); }

struct Point { int x, y; };
struct Base { long id; };
struct Shape : Base {
    Point corners[2];
    union { int whole; char bytes[4]; };
    unsigned visible : 1, layer : 7, colour : 12;
    double unused;
};
struct alignas(64) Wide { long lanes[8]; };
struct Table { long* cells; int count; };

Shape shapes[4];
Table table;
long* shared_block;
long counter;
alignas(16) char pool[1024];
std::size_t pool_used;

KERNEL void* pool_take(int, std::size_t size) { return pool + (pool_used += size) - size; }
KERNEL void pool_give_back(void*) { pool_used = 0; }

template <typename T>
KERNEL void write(T* values, int count) {
    for (int i = 0; i < count; ++i) static_cast<volatile T*>(values)[i] = static_cast<T>(i);
}

inline __attribute__((always_inline)) long* inlined_wrapper(std::size_t count) {
    long* inner = static_cast<long*>(malloc(count * sizeof(long)));
    if (!inner) __builtin_trap();
    return inner;
}

KERNEL void* tagging_wrapper(std::size_t size) {
    auto* tagged = static_cast<volatile long*>(malloc(size));
    tagged[0] = 1;
    return const_cast<long*>(tagged);
}

KERNEL Point* make_point(int x) {
    auto* made = static_cast<volatile Point*>(malloc(sizeof(Point)));
    made->x = x;
    made->y = x;
    return const_cast<Point*>(made);
}

KERNEL void use_allocators() {
    int* zeroed = static_cast<int*>(calloc(10, sizeof(int)));
    write(zeroed, 10);
    int* grown = static_cast<int*>(realloc(zeroed, 20 * sizeof(int)));
    write(grown, 20);
    if (!realloc(grown, 1 << 30)) write(grown, 1);
    short* aligned = static_cast<short*>(aligned_alloc(64, 12 * sizeof(short)));
    write(aligned, 12);
    long* posix;
    if (posix_memalign(reinterpret_cast<void**>(&posix), 32, 13 * sizeof(long)) == 0) write(posix, 13);
    Point* single = new Point;
    write(&single->y, 1);
    delete single;
    long* several = new long[14];
    write(several, 14);
    delete[] several;
    Wide* wide = new Wide;
    write(wide->lanes, 8);
    long* through_inline = inlined_wrapper(15);
    write(through_inline, 15);
    long* through_tag = static_cast<long*>(tagging_wrapper(16 * sizeof(long)));
    write(through_tag, 16);
    write(&make_point(1)->x, 1);
    table.cells = static_cast<long*>(malloc(17 * sizeof(long)));
    write(table.cells, 17);
    shared_block = static_cast<long*>(malloc(18 * sizeof(long)));
    write(shared_block, 18);
}

KERNEL void use_pool() {
    int* first = static_cast<int*>(pool_take(0, 5 * sizeof(int)));
    write(first, 5);
    pool_give_back(first);
    long* second = static_cast<long*>(pool_take(0, 6 * sizeof(long)));
    write(second, 6);
}

KERNEL void use_shapes() {
    for (volatile Shape& shape : shapes) {
        shape.id = 1;
        shape.corners[1].y = 2;
        shape.bytes[3] = 3;
        counter += shape.layer;
    }
}

KERNEL int recurse(int depth) {
    int own[3];
    write(own, 3);
    return depth == 0 ? own[1] : recurse(depth - 1) + own[2];
}

void* landing[5];
KERNEL void leap(int depth) {
    long abandoned[4];
    write(abandoned, 4);
    if (depth == 0) __builtin_longjmp(landing, 1);
    leap(depth - 1);
    write(abandoned, 4);
}

KERNEL void survive_leap() {
    long survivor[7];
    if (__builtin_setjmp(landing) == 0) leap(2);
    write(survivor, 7);
}

KERNEL int count_calls() {
    static volatile int calls;
    return calls = calls + 1;
}

int main() {
    use_allocators();
    use_pool();
    use_shapes();
    survive_leap();
    __atomic_fetch_add(&counter, 5, __ATOMIC_SEQ_CST);
    return recurse(9) + count_calls() + count_calls() == 0;
}
