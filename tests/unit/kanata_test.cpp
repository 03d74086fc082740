// Corners that no recorded trace shows.
#include <rapidcheck.h>

#include <numeric>

#include "indexer/indexer.h"
#include "query/summary.h"
#include "support.h"

namespace cycleprof {
namespace {

using testing::Contains;
using testing::HasSubstr;

std::string begin(u64 id, const std::string& label, int thread = 0) {
    return fmt::format("I\t{0}\t{0}\t{2}\nL\t{0}\t0\t{1}\nS\t{0}\t0\tF\n", id, label, thread);
}
std::string stage(u64 id, const char* name) { return fmt::format("S\t{}\t0\t{}\n", id, name); }
std::string retire(u64 id, const std::string& detail) {
    return stage(id, "Cm") + fmt::format("L\t{0}\t1\t{1}\nR\t{0}\t{0}\t0\n", id, detail);
}
std::string add(u64 id, u64 pc) { return begin(id, fmt::format("{:x} r1 = addi()", pc)); }
std::string retire_add(u64 id) { return retire(id, "p1:0x5 = iALU(  )"); }
std::string wait(u64 cycles) { return fmt::format("C\t{}\n", cycles); }

class Kanata : public testing::Test {
protected:
    const Index& index(const std::string& body) {
        Progress progress;
        std::filesystem::remove(scratch_.path("cpx"));
        opened_ = open_index({.trace = scratch_.write("log", "Kanata\t0004\nC=\t1\n" + body),
                              .output = scratch_.path("cpx")},
                             progress);
        return *opened_.index;
    }

    static Cost total(const Index& index) {
        Cost sum;
        for (const Cost& cost : index.totals().threads) sum += cost;
        return sum;
    }

private:
    Scratch scratch_;
    OpenedIndex opened_;
};

TEST_F(Kanata, SharesOfAVeryWideCommitAddUp) {
    std::string body;
    for (u64 id = 0; id < 19; ++id) body += add(id, 0x100 + 4 * id);
    body += wait(4);
    for (u64 id = 0; id < 19; ++id) body += retire_add(id);
    EXPECT_EQ(total(index(body)).ticks(), 5 * ticks_per_cycle);
}

TEST_F(Kanata, AnyTwoPartsOfAnyRunAddUpToIt) {
    EXPECT_TRUE(rc::check([&](const std::vector<u8>& steps, u16 cut) {
        std::string body = add(0, 0x100) + wait(1);
        u64 fetched = 1;
        u64 retired = 0;
        u64 cycles = 2;
        for (const u8 step : steps) {
            if (step % 3 == 0) body += add(fetched++, 0x100 + 4 * (step % 16));
            if (step % 3 == 1 && retired < fetched) body += retire_add(retired++);
            if (step % 3 == 2) body += wait(step), cycles += step;
        }
        body += add(fetched++, 0x100);
        while (retired < fetched) body += retire_add(retired++);
        const Profile profile(index(body));
        const Cycle middle{1 + static_cast<i64>(cut % (cycles - 1))};
        Progress progress;
        Selection early(profile, {.to = middle}, progress);
        Selection late(profile, {.from = middle + 1}, progress);
        RC_ASSERT(total(profile.index()).ticks() == cycles * ticks_per_cycle);
        RC_ASSERT(total(profile.index()).micro_ops == fetched);
        RC_ASSERT(early.coverage().ticks + late.coverage().ticks == cycles * ticks_per_cycle);
    }));
}

TEST_F(Kanata, MispredictIsChargedUntilItsSuccessorIsDispatched) {
    const Index& read =
        index(begin(0, "100 bne(r1)") + stage(0, "Xbm") + wait(2) + retire(0, "iBC( p1:0x1 )") +
              wait(1) + add(1, 0x200) + wait(5) + stage(1, "D") + wait(3) + retire_add(1));
    EXPECT_EQ(read.totals().ops[0].stall, 2 + 5);
    EXPECT_EQ(read.totals().ops[1].stall, 3);
}

TEST_F(Kanata, BranchToItselfIsManyInstructions) {
    std::string body;
    for (u64 id = 0; id < 3; ++id) body += begin(id, "100 j()");
    for (u64 id = 0; id < 3; ++id) body += retire(id, "iJUMP(  )");
    EXPECT_EQ(total(index(body)).instructions, 3);
}

TEST_F(Kanata, IdsMayBeHugeAndOneOpMayOutliveThousands) {
    constexpr u64 first = 4'294'966'000;
    std::string body = begin(first, "100 r1 = addi()", 1);
    for (u64 id = first + 1; id < first + 3000; ++id)
        body += add(id, 0x104) + wait(1) + retire_add(id);
    const Index& read = index(body + retire_add(first));
    EXPECT_EQ(total(read).instructions, 3000);
    EXPECT_TRUE(read.trace().skipped.empty());
}

TEST_F(Kanata, ThreadThatSleepsForBlocksStillAddsUp) {
    std::string body = begin(0, "100 bne(r1)", 1) + stage(0, "Xbm") + retire(0, "iBC( p1:0x1 )");
    const u64 count = 3 * records_per_block;
    for (u64 id = 1; id <= count; ++id) body += add(id, 0x104) + wait(1) + retire_add(id);
    const Cost sum =
        total(index(body + begin(count + 1, "108 r1 = addi()", 1) + retire_add(count + 1)));
    EXPECT_EQ(sum.ticks(), 2 * (count + 1) * ticks_per_cycle);
    EXPECT_EQ(std::accumulate(sum.causes.cycles.begin(), sum.causes.cycles.end(), u64{0}),
              sum.stall);
}

TEST_F(Kanata, SkippedLinesAreCountedByKind) {
    const auto warnings =
        warnings_about(index(add(0, 0x100) + "Hello\nS\t0\nS\t7\t0\tX\nWorld\n" + retire_add(0)));
    EXPECT_THAT(warnings,
                Contains("Skipped lines that are no Kanata command: 2, the first at line 6."));
    EXPECT_THAT(warnings,
                Contains("Skipped lines with unreadable fields: 1, the first at line 7."));
    EXPECT_THAT(
        warnings,
        Contains("Skipped lines about an op that is not in flight: 1, the first at line 8."));
}

TEST_F(Kanata, NumberCutInTheLastLineIsNotBelieved) {
    const Index& read = index(add(0, 0x100) + retire_add(0) + "C\t21");
    EXPECT_EQ(read.trace().span(), 1);
    EXPECT_THAT(warnings_about(read), Contains(HasSubstr("cut off")));
}

TEST_F(Kanata, RefusesWhatItCannotAccountFor) {
    EXPECT_THAT([&] { index(wait(5) + "C=\t1\n"); }, fails_with("log:4: the clock goes back"));
    EXPECT_THAT([&] { index(begin(0, "jal x1") + stage(0, "Cm") + "R\t0\t0\t0\n"); },
                fails_with("log:7: no PC is found in the label of op 0"));
    EXPECT_THAT(
        [&] {
            index(begin(0, "100 r1 = lwz(r2)") + retire(0, "p1:0x0 = iLD( p2:0x8 ) [addr: 0x8]"));
        },
        fails_with("no RISC-V or Alpha"));
    EXPECT_THAT([&] { index(add(0, 0x100)); }, fails_with("no instruction retires"));
}

TEST_F(Kanata, RefusesEndlessOpsInFlight) {
    std::string body;
    for (u64 id = 0; id < 102'000; ++id) body += fmt::format("I\t{0}\t{0}\t0\n", id);
    EXPECT_THAT([&] { index(body); }, fails_with("ops are in flight at once"));
}

}  // namespace
}  // namespace cycleprof
