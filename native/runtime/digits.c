/* The decimal digits of a double, for printf. picolibc 1.8's own routine rounds twice, so that
   "%.0f" prints 0.46 as 1. This one expands the number exactly, and rounds once. */
#include <math.h>
#include <picolibc.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "linux.h"

/* The interface is that version's private one. */
#if __PICOLIBC__ == 1 && __PICOLIBC_MINOR__ == 8 && __PICOLIBC_PATCHLEVEL__ == 0

enum { is_negative = 1, is_zero = 2, is_infinite = 4, is_not_a_number = 8 };
enum { most_digits = 17, limb_digits = 9, limb_base = 1000000000 };

struct Digits {
    int32_t exponent; /* Of the first digit. */
    uint8_t marks;
    char text[most_digits + 1];
};

/* The lowest limb is first. No double has more than 767 digits. */
struct Decimal {
    int count;
    uint32_t limbs[86];
};

static void multiply(struct Decimal* number, uint64_t factor, uint64_t carry) {
    for (int at = 0; at < number->count || carry != 0; ++at) {
        if (at == number->count) number->limbs[number->count++] = 0;
        carry += number->limbs[at] * factor;
        number->limbs[at] = (uint32_t)(carry % limb_base);
        carry /= limb_base;
    }
}

/* Returns the power of ten by which `number` must be multiplied to be `value`. */
static int expand(double value, struct Decimal* number) {
    int twos = 0;
    uint64_t mantissa = (uint64_t)(frexp(value, &twos) * 0x1p53);
    for (twos -= 53; mantissa % 2 == 0; mantissa /= 2) ++twos;
    number->count = 0;
    multiply(number, 1, mantissa);
    const uint64_t base = twos < 0 ? 5 : 2;
    for (int left = twos < 0 ? -twos : twos; left > 0;) {
        uint64_t factor = 1;
        for (; left > 0 && factor < limb_base; --left) factor *= base;
        multiply(number, factor, 0);
    }
    return twos < 0 ? twos : 0;
}

/* Rounds `text` to `count` digits, a tie to the even one. The digit before `text` takes a carry. */
static void round_digits(char* text, int count, bool more_follows) {
    for (const char* at = text + count + 1; *at != '\0'; ++at) more_follows |= *at != '0';
    const bool is_odd = text[count - 1] % 2 != 0;
    if (text[count] < '5' || (text[count] == '5' && !more_follows && !is_odd)) return;
    char* last = text + count - 1;
    for (; *last == '9'; --last) *last = '0';
    ++*last;
}

static int as_zero(struct Digits* digits) {
    digits->exponent = 0;
    memcpy(digits->text, "0", 2);
    return 1;
}

/* Gives at most `count` digits, and if `is_fixed`, none past `decimals` after the point. */
REPLACEABLE int __dtoa_engine(double value, struct Digits* digits, int count, bool is_fixed,
                              int decimals) {
    digits->marks = (signbit(value) ? is_negative : 0) | (value == 0 ? is_zero : 0) |
                    (isinf(value) ? is_infinite : 0) | (isnan(value) ? is_not_a_number : 0);
    if (value == 0 || !isfinite(value)) return as_zero(digits);
    struct Decimal number;
    int exponent = expand(fabs(value), &number) + number.count * limb_digits - 1;

    char leading[] = "0000000000000000000000000000"; /* A carry's place, and three limbs. */
    bool more_follows = false;
    for (int rank = 1; rank <= number.count; ++rank) {
        uint32_t limb = number.limbs[number.count - rank];
        more_follows |= rank > 3 && limb != 0;
        for (int at = rank * limb_digits; rank <= 3 && limb != 0; --at, limb /= 10)
            leading[at] = (char)('0' + limb % 10);
    }
    char* text = leading + 1;
    for (; *text == '0'; ++text) --exponent;

    if (count > most_digits) count = most_digits;
    if (is_fixed && count > decimals + exponent + 1) count = decimals + exponent + 1;
    if (count < 0) return as_zero(digits);
    round_digits(text, count, more_follows);
    if (text[-1] != '0') {
        --text;
        ++exponent;
        count = 1;
    }
    if (count == 0) return as_zero(digits);
    digits->exponent = exponent;
    memcpy(digits->text, text, (size_t)count);
    digits->text[count] = '\0';
    return count;
}

#endif
