#include "input/processor.h"

#include <cstdlib>
#include <string_view>

namespace cycleprof {

Vectors widest_vectors() {
#ifdef __x86_64__
    static const Vectors widest = [] {
        const char* setting = std::getenv("CYCLEPROF_VECTORS");
        const std::string_view limit = setting == nullptr ? "" : setting;
        if (limit == "none" || std::getenv("CYCLEPROF_PORTABLE") != nullptr ||
            !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
            return Vectors::none;
        return limit != "avx2" && __builtin_cpu_supports("avx512vbmi2") &&
                       __builtin_cpu_supports("avx512bw")
                   ? Vectors::avx512
                   : Vectors::avx2;
    }();
    return widest;
#else
    return Vectors::none;
#endif
}

}  // namespace cycleprof
