#include <random>

#include "model/branch_predictor.h"
#include "support.h"

namespace cycleprof {
namespace {

/// The mistakes in 20 runs of a loop, after 200 to learn it in.
int mistakes_on_loop(const Predictor& size, int trips) {
    const auto predictor = make_direction_predictor(size);
    int mistakes = 0;
    for (int run = 0; run < 220; ++run) {
        for (int trip = 1; trip <= trips; ++trip) {
            mistakes += run >= 200 && predictor->predict(77) != (trip < trips) ? 1 : 0;
            predictor->learn(77, trip < trips);
        }
    }
    return mistakes;
}

TEST(Directions, EachForeseesTheExitOfALoopThatFitsItsHistory) {
    using enum Predictor::Kind;
    for (const Predictor::Kind kind : {gshare, tournament}) {
        EXPECT_EQ(mistakes_on_loop({.kind = kind}, 10), 0);
        EXPECT_EQ(mistakes_on_loop({.kind = kind}, 60), 20);
    }
    EXPECT_EQ(mistakes_on_loop({.kind = tage, .history_bits = 130}, 60), 0);
    EXPECT_EQ(mistakes_on_loop({.kind = tage, .history_bits = 130}, 300), 20);
}

TEST(DirectionPredictor, TageLearnsALongPatternInsideAnyShortLoop) {
    for (const int other_branches : {0, 1, 2, 3}) {
        const auto predictor = make_direction_predictor(
            {.kind = Predictor::Kind::tage, .index_bits = 12, .history_bits = 300});
        int mistakes = 0;
        for (int pass = 0; pass < 100; ++pass) {
            std::minstd_rand pattern;
            for (int at = 0; at < 1000; ++at) {
                const bool taken = pattern() % 2 == 0;
                mistakes += pass == 99 && predictor->predict(77) != taken ? 1 : 0;
                predictor->learn(77, taken);
                for (int other = 0; other < other_branches; ++other)
                    predictor->learn(80 + other, true);
            }
        }
        EXPECT_LT(mistakes, 5) << other_branches;
    }
}

bool foresees(BranchPredictor& predictor, u64 pc, Flow flow, u64 next, u8 sources = 0) {
    const StaticOp op{.pc = {pc}, .flow = flow, .source_count = sources};
    return predictor.predict_and_learn(op, op.pc, {next}).next.value == next;
}

TEST(BranchPredictor, AJumpIsForeseenWhileItIsInTheBtb) {
    BranchPredictor predictor({.btb_entries = 1, .btb_ways = 1});
    EXPECT_FALSE(foresees(predictor, 0x100, Flow::jump, 0x800));
    EXPECT_TRUE(foresees(predictor, 0x100, Flow::jump, 0x800));
    EXPECT_FALSE(foresees(predictor, 0x200, Flow::jump, 0x900));
    EXPECT_FALSE(foresees(predictor, 0x100, Flow::jump, 0x800));
}

TEST(BranchPredictor, ReturnsAreForeseenAsDeepAsItsStack) {
    BranchPredictor predictor({.return_stack = 2});
    for (const u64 call : {0x100, 0x200, 0x300}) foresees(predictor, call, Flow::call, 0x800);
    EXPECT_TRUE(foresees(predictor, 0x810, Flow::ret, 0x304));
    EXPECT_TRUE(foresees(predictor, 0x810, Flow::ret, 0x204));
    EXPECT_FALSE(foresees(predictor, 0x810, Flow::ret, 0x104));
}

TEST(BranchPredictor, TargetsThatAlternateNeedTheirHistory) {
    for (const u32 entries : {0, 256}) {
        BranchPredictor predictor({.indirect_entries = entries});
        bool was_right = false;
        for (u64 turn = 0; turn < 20; ++turn)
            was_right = foresees(predictor, 0x100, Flow::jump, 0x800 + turn % 2 * 0x100, 1);
        EXPECT_EQ(was_right, entries != 0);
    }
}

TEST(BranchPredictor, AWrongPathTakesTheJumpsThatItKnows) {
    BranchPredictor predictor({});
    foresees(predictor, 0x108, Flow::jump, 0x800);
    u32 returns = 0;
    EXPECT_EQ(predictor.follow({0x100}, 16, returns).next.value, 0x800);
    EXPECT_EQ(predictor.follow({0x110}, 16, returns).next.value, 0x120);
}

}  // namespace
}  // namespace cycleprof
