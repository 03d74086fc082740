// Inputs on which the fuzzer found a defect.
#include "../fuzz/exercise.h"
#include "input/decompress.h"
#include "support.h"

namespace cycleprof {
namespace {

std::string unpacked(const Path& path) {
    FileSource file(File::open(path));
    const std::unique_ptr<ByteSource> source = open_decompressor(file);
    std::string bytes;
    std::array<char, 4096> buffer{};
    while (const size_t count = source->read(buffer)) bytes.append(buffer.data(), count);
    return bytes;
}

std::vector<Path> findings() {
    return {std::filesystem::directory_iterator(CYCLEPROF_TEST_DATA "/findings"), {}};
}

class FuzzFinding : public testing::TestWithParam<Path> {};

/// Its name starts with what must become of it.
TEST_P(FuzzFinding, IsReadOrRefused) {
    const Scratch scratch;
    EXPECT_EQ(fuzz::exercise(unpacked(GetParam()), scratch.path("")),
              GetParam().filename().string().starts_with("read-"));
}

INSTANTIATE_TEST_SUITE_P(Fuzz, FuzzFinding, testing::ValuesIn(findings()));

}  // namespace
}  // namespace cycleprof
