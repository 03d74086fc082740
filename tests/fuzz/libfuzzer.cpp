// libFuzzer's way in. scripts/fuzz builds and runs it.
#include <algorithm>
#include <array>
#include <random>

#include "../unit/scratch.h"
#include "base/checksum.h"
#include "exercise.h"
#include "index/format.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using cycleprof::fuzz::Depth;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const cycleprof::Scratch scratch;
    cycleprof::fuzz::exercise(
        input, scratch.path(""),
        cycleprof::checksum(input) % 16 == 0 ? Depth::report : Depth::queries);
    return 0;
}

/// An index is changed in place: with a byte more or less, all after it would be refused at once.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
    constexpr size_t window = 16;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    if (size < window || !input.substr(input.find('\n') + 1).starts_with(cycleprof::index_magic))
        return LLVMFuzzerMutate(data, size, most);
    LLVMFuzzerMutate(data + std::minstd_rand(seed)() % (size - window + 1), window, window);
    return size;
}
// NOLINTEND(readability-identifier-naming)
