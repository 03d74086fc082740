/* From `first` to `last`, no register depends on where the system has put anything. So a native
   process and its replay must agree at every step. */
#include <immintrin.h>
#include <string.h>

#define KEEP __attribute__((noipa))

struct state {
    char text[200];
    long numbers[24];
    float reals[32];
    long double precise;
    __int128 pair;
} state __attribute__((aligned(32))) = {"The quick brown fox jumps over the lazy dog", {3, 1, 4, 1, 5}};
char stack[4096] __attribute__((aligned(16)));

KEEP static long mix(long a, unsigned b, char c) {
    switch (c) {
        case 'a': case 'e': case 'i': case 'o': case 'u': return a / (b | 1) + a % 7;
        case ' ': return (long)((unsigned __int128)a * 0x9e3779b97f4a7c15 >> 64);
        default: return __builtin_popcountl(a) + __builtin_bswap32(b) + (a >> (c & 7));
    }
}

KEEP static void vectors(void) {
    const __m256i places = _mm256_setr_epi32(7, 0, 3, 1, 4, 2, 6, 5);
    const __m256i mask = _mm256_setr_epi32(-1, 0, -1, -1, 0, 0, -1, 0);
    __m256 all = _mm256_cvtepi32_ps(_mm256_loadu_si256((__m256i *)state.text));
    _mm256_store_ps(state.reals + 2, all * all + all);
    all = _mm256_mask_i32gather_ps(all, state.reals + 2, places, (__m256)mask, 4);
    _mm256_maskstore_ps(state.reals + 16, mask, _mm256_sqrt_ps(all));
    _mm_storeu_ps(state.reals + 24, _mm256_extractf128_ps(_mm256_maskload_ps(state.reals + 16, mask), 1));
    __asm__ volatile("movups %0, %%xmm1; addss %%xmm1, %%xmm1; movhps %%xmm1, %0" : "+m"(state.numbers[20]) : : "xmm1");
}

KEEP static void strings(void) {
    char *to = state.text + 50, *from = state.text;
    long count = 45;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    from = to - 3, count = 20;
    __asm__ volatile("rep movsb; rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    count = 5;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0x0102030405060708) : "memory");
    from = state.text + 20, count = 6;
    __asm__ volatile("std; rep movsw; cld" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    to = state.text + 50, from = state.text, count = 60;
    __asm__ volatile("repe cmpsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory", "cc");
}

KEEP void work(void) {
    for (int at = 0; at < 12; ++at)
        state.numbers[at + 5] = mix(state.numbers[at + 4] * 977, (unsigned)at * 31, state.text[at]);
    vectors();
    strings();
    __atomic_fetch_add(&state.numbers[18], 5, __ATOMIC_SEQ_CST);
    __sync_val_compare_and_swap(&state.numbers[19], 0, 9);
    __sync_val_compare_and_swap(&state.pair, 0, (__int128)7 << 70);
    state.precise = (long double)state.numbers[2] * 0.5L;
    __asm__ volatile("movb %%ah, %0; btsq %%rcx, %%rdx; setc %1" : "=m"(state.text[190]), "=m"(state.text[191]) : "a"(0x1234), "c"(3), "d"(8));
}

int main(void) {
    __asm__ volatile(
        "push %rbp; mov %rsp, stack(%rip); lea stack+4096(%rip), %rsp; vzeroall\n"
        ".irp name, ax, bx, cx, dx, si, di, bp, 8, 9, 10, 11, 12, 13, 14, 15\n mov $0, %r\\name\n .endr\n"
        ".globl first, last\n first: call work\n last: mov $231, %eax; xor %edi, %edi; syscall");
}
