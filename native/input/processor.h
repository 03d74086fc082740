#pragma once

#include "base/types.h"

/// These mark a function that may run only if `widest_vectors()` allows.
#ifdef __x86_64__
#define CYCLEPROF_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt")]]
#define CYCLEPROF_AVX512 [[gnu::target("avx512f,avx512bw,avx512vbmi2,bmi,bmi2,popcnt")]]
#else
#define CYCLEPROF_AVX2
#endif

namespace cycleprof {

enum class Vectors : u8 { none, avx2, avx512 };

/// Those that the processor has, unless `$CYCLEPROF_VECTORS` names narrower ones: `none` or `avx2`.
Vectors widest_vectors();

}  // namespace cycleprof
