#include <rapidcheck.h>

#include "input/byte_masks.h"
#include "input/line_starts.h"
#include "input/parallel_scan.h"
#include "support.h"

namespace cycleprof {
namespace {

std::string read_all(const Path& path) {
    TextInput input(File::open(path));
    Progress progress;
    input.head(progress);
    std::array<std::string, most_workers> scanned;
    std::string all;
    scan_in_parallel(
        input,
        {.scan = [&](size_t slot, const TextChunk& chunk) { scanned.at(slot) = chunk.text(); },
         .consume =
             [&](size_t slot, const TextChunk&) {
                 EXPECT_EQ(scanned.at(slot).back(), '\n');
                 all += scanned.at(slot);
             }},
        progress);
    return all;
}

TEST(TextInput, ChunksAreWholeLinesInOrder) {
    std::string text;
    for (int line = 0; text.size() < TextChunk::capacity * most_workers * 2; ++line)
        text += std::to_string(line) + "\n";
    const Scratch scratch;
    EXPECT_TRUE(read_all(scratch.write("lines", text)) == text);
}

TEST(TextInput, DropsByteOrderMarkAndEndsLastLine) {
    const Scratch scratch;
    EXPECT_EQ(read_all(scratch.write("marked", "\xef\xbb\xbfone\ntwo")), "one\ntwo\n");
}

TEST(TextInput, RefusesEndlessLine) {
    const Scratch scratch;
    const Path path = scratch.write("long", "a\n" + std::string(3 * TextChunk::capacity, 'x'));
    EXPECT_THAT([&] { read_all(path); }, fails_with("a line longer than 256 KiB"));
}

TEST(ByteMasks, PortableSearchFindsEachNewline) {
    EXPECT_TRUE(rc::check([](u64 newlines) {
        std::string bytes(64, '\x8a');
        for (size_t at = 0; at < 64; ++at)
            if ((newlines >> at & 1) != 0) bytes[at] = '\n';
        return PortableSearch::find_in_64_bytes(bytes.data(), '\n') == newlines;
    }));
}

TEST(LineStarts, AreThoseAfterEachNewlineWhateverThePaddingHolds) {
    EXPECT_TRUE(rc::check([](const std::vector<u16>& lengths) {
        std::string text;
        std::vector<u32> expected;
        for (const u16 length : lengths) {
            // Runs of empty lines, and lines that span pieces.
            const size_t size = length % 3 == 0 ? length % 20'000 : length % 7;
            for (int times = size == 0 ? 70 : 1; times > 0; --times) {
                expected.push_back(static_cast<u32>(text.size()));
                text += std::string(size, 'x') + '\n';
            }
        }
        const std::string padded = text + std::string(TextChunk::padding, '\n');
        std::vector<u32> found;
        for (LineStarts lines({padded.data(), text.size()}); lines.next_piece();)
            found.insert(found.end(), lines.starts().begin(), lines.starts().end() - 1);
        return found == expected;
    }));
}

TEST(ByteMasks, DigitsStopAtAnyOtherByte) {
    EXPECT_TRUE(rc::check([](u32 any, char after) {
        const u32 number = any % 10'000'000;
        const std::string digits = std::to_string(number);
        const Digits read = read_digits(
            (digits + (after >= '0' && after <= '9' ? '\t' : after) + "12345678").c_str());
        return read.value == number && read.count == digits.size();
    }));
    EXPECT_EQ(read_digits("x1234567").count, 0);
    EXPECT_EQ(read_digits("123456789\t1234567").value, 123456789);
    EXPECT_EQ(read_digits("12345678901234567").count, most_digits);
}

}  // namespace
}  // namespace cycleprof
