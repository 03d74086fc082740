// Data that is hard to name, and branches that are hard to explain. The tests find a line by the
// word in its comment.
#include <stdlib.h>
#include <sys/mman.h>

#define APART __attribute__((noipa))

struct label { long id, length; };
struct link { struct link *next; long weight[7]; };
struct common { struct common *older; long tag; };
struct bucket { struct common *older; long tag; long hits, spare[3]; };

static char *room;
static long left;
volatile long sink;

APART void *carve(long bytes) {
    if (bytes > left) room = malloc(left = 1 << 20);  // pool
    left -= bytes;
    return (room += bytes) - bytes;
}

APART long walk(struct link *it) {
    long count = 0;
    for (; it; it = it->next) ++count;
    return count;
}

APART struct common *make(long bytes) {
    struct common *made = malloc(bytes);
    made->tag = 1;
    return made;
}

APART long look(struct bucket *bucket) { return bucket->hits; }

// The bytes behind the union are no part of it.
union cell { long whole; unsigned char byte; };
APART long flag_of(union cell *cells, long at) { return ((unsigned char *)cells)[8 + at]; }

APART long dispatch(const unsigned char *code, long value) {
    for (;; ++code) {
        switch (*code) {  // switch
            case 0: value += sink; break;
            case 1: value ^= 5; sink = 1; break;
            case 2: value *= 3; sink = 2; break;
            case 3: value -= 7; sink = 3; break;
            case 4: value >>= 1; sink = 4; break;
            case 5: return value;
            default: __builtin_unreachable();
        }
    }
}

APART void test_bits(unsigned long state) {
    for (int turn = 0; turn < 4000; ++turn) {
        state = state * 6364136223846793005 + 1442695040888963407;
#pragma GCC unroll 8
        for (int bit = 40; bit < 48; ++bit)
            if (state >> bit & 1) sink = bit;  // if
    }
}

int main(void) {
    struct label *volatile label = carve(sizeof *label);
    label->id = 1;
    static struct link *links[40000];
    for (int at = 0; at < 40000; ++at) links[at] = carve(sizeof(struct link));
    struct link *list = 0;
    for (int at = 0; at < 40000; ++at) {
        struct link *added = links[at * 7919 % 40000];
        added->next = list;
        list = added;
    }
    sink = walk(list) + walk(list);

    struct common *volatile header = make(sizeof(struct bucket));  // header
    for (int turn = 0; turn < 1000; ++turn) sink = look((struct bucket *)header);

    union cell *cells = calloc(1, 108);
    for (int at = 0; at < 100; ++at) sink = flag_of(cells, at);

    static unsigned char code[3001] = {[3000] = 5};
    for (int at = 0; at < 3000; ++at) code[at] = at % 3 == 0 ? 2 : 0;
    sink = dispatch(code, 1);
    test_bits(sink);

    long *volatile mapped = mmap(0, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);  // mmap
    for (int at = 0; at < 1024; ++at) mapped[at] = at;
    return 0;
}
