// Every way into and out of a function. The counts are in the comments.
#define KERNEL __attribute__((noipa))
#define INLINE static inline __attribute__((always_inline))

int values[64];
volatile int sink;

KERNEL int leaf(int x) { return x * 3 + 1; }

INLINE int clamp(int x) {
    if (x > 20) sink = x;
    return x > 40 ? 40 : x;
}

KERNEL int clamp_all(int count) {  // clamp: 50 calls.
    int sum = 0;
    for (int i = 0; i < count; i++) sum += clamp(values[i]);
    return sum;
}

INLINE int weigh(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += leaf(values[i]);
    return sum;
}

KERNEL int weigh_prefixes(int last) {  // weigh: 6 calls, of 2 to 7 trips. leaf: 27 calls.
    int sum = 0;
    for (int count = 2; count <= last; count++) {
        sum += weigh(count);
    }
    return sum;
}

KERNEL bool is_odd(unsigned n);

KERNEL bool is_even(unsigned n) { return n == 0 ? true : is_odd(n - 1); }  // 5 calls.

KERNEL bool is_odd(unsigned n) { return n == 0 ? false : is_even(n - 1); }  // 5 calls.

KERNEL int pong(int depth);

KERNEL int ping(int depth) {  // 4 calls. leaf: 4 calls.
    sink = depth;
    int deeper = depth == 0 ? 0 : pong(depth - 1);
    sink = deeper;
    return deeper + leaf(depth);
}

KERNEL int pong(int depth) { return ping(depth) + 1; }  // 3 calls.

void* landing[5];

KERNEL void leap(int depth) {  // 3 calls, none of which returns.
    if (depth == 0) __builtin_longjmp(landing, 1);
    leap(depth - 1);
    sink = depth;
}

KERNEL int survive_leap() {  // leaf: 1 call.
    if (__builtin_setjmp(landing) == 0) leap(2);
    return leaf(5) + 1;
}

// As an unwinder ends: it returns, but with an outer frame's stack and to a place in that frame.
void* handler[3];

KERNEL void raise() {
    asm volatile("ld sp, 0(%0); ld s0, 8(%0); ld ra, 16(%0); ret" : : "r"(handler) : "ra", "memory");
}

KERNEL void doomed(int depth) {  // 2 calls, none of which returns.
    if (depth == 0) raise();
    doomed(depth - 1);
    sink = depth;
}

KERNEL int catcher() {  // leaf: 1 call.
    asm goto("sd sp, 0(%0); sd s0, 8(%0); la t0, %l1; sd t0, 16(%0)"
             :
             : "r"(handler)
             : "t0", "memory"
             : caught);
    doomed(1);
caught:
    return leaf(7) + 1;
}

namespace maths {
KERNEL int scale(int x) { return 2 * x; }
KERNEL double scale(double x, float by) { return by * x; }

template <typename T>
KERNEL T twice(T x) { return x + x; }  // 2 calls, of 2 instances.
}  // namespace maths

KERNEL int maybe(int n) {  // 4 calls, of which 2 return early.
    sink = 1;
    if (n % 2 != 0) return 0;
    sink = 2;
    sink = 3;
    return 1;
}

KERNEL int unused(int x) { return x - 1; }

int main() {
    for (int i = 0; i < 64; i++) values[i] = i;
    int total = clamp_all(50);
    total += weigh_prefixes(7);
    total += is_even(9);
    total += ping(3);
    total += survive_leap();
    total += catcher();
    total += maths::scale(-4) + static_cast<int>(maths::scale(1.5, 0.25F));
    total += maths::twice(3) + static_cast<int>(maths::twice(4L));
    for (int n = 0; n < 4; n++) total += maybe(n);
    if (total < 0) {
        total = unused(total);
    }
    return total == 0;
}
