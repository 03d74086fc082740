#include "analysis/cache_model.h"
#include "isa/isa.h"
#include "isa/riscv_compressed.h"
#include "readers/gem5/op_text.h"
#include "support.h"

namespace cycleprof {
namespace {

Decoded describe(const char* isa, u32 word, bool is_thumb = false) {
    const std::string_view code(reinterpret_cast<const char*>(&word), sizeof word);
    return find_isa(isa)->describe(code, {0x1000}, is_thumb).value();
}

TEST(Decoding, CountsFlopsForEachElement) {
    EXPECT_EQ(describe("aarch64", 0x1e622820).op.flops, 1);  // fadd d0, d1, d2
    EXPECT_EQ(describe("aarch64", 0x1f420c20).op.flops, 2);  // fmadd d0, d1, d2, d3
    EXPECT_EQ(describe("aarch64", 0x4e22cc20).op.flops, 8);  // fmla v0.4s, v1.4s, v2.4s
    EXPECT_EQ(describe("aarch64", 0x6e62dc20).op.flops, 2);  // fmul v0.2d, v1.2d, v2.2d
    EXPECT_EQ(describe("aarch64", 0x1e614020).op.flops, 0);  // fneg d0, d1
    EXPECT_EQ(describe("arm", 0xee310b02).op.flops, 1);      // vadd.f64 d0, d1, d2
    EXPECT_EQ(describe("arm", 0xee000a81).op.flops, 2);      // vmla.f32 s0, s1, s2
    EXPECT_EQ(describe("arm", 0xf2020d44).op.flops, 4);      // vadd.f32 q0, q1, q2
    EXPECT_EQ(describe("arm", 0xf2220844).op.flops, 0);      // vadd.i32 q0, q1, q2
    const auto x86 = [](const std::string& name) {
        return gem5::describe_op(name + " : maddf %xmm1_low, %xmm1_low, %ufp1", "SimdFloatAdd",
                                 true)
            .flops;
    };
    EXPECT_EQ(x86("ADDSD_XMM_M"), 1);
    EXPECT_EQ(x86("ADDPS_XMM_M"), 2);
}

TEST(Decoding, FlopsOfScalableVectorsAreUnknown) {
    EXPECT_TRUE(describe("aarch64", 0x65e20020).op.flops_vary);   // fmla z0.d, p0/m, z1.d, z2.d
    EXPECT_FALSE(describe("aarch64", 0x0420e3e6).op.flops_vary);  // cntb x6
    EXPECT_TRUE(describe("riscv64", 0x022090d7).op.flops_vary);   // vfadd.vv v1, v2, v1
}

TEST(Decoding, RecomputesWhatTheFlagsHide) {
    // subs w0, w1, w2, lsl #3
    const StaticOp subtract = describe("aarch64", 0x6b020c20).op;
    EXPECT_EQ(subtract.shown, Shown::nothing);
    EXPECT_EQ(subtract.formula.apply(5, 1), 0xfffffffd);
    // adds x0, x1, w2, sxtw
    EXPECT_EQ(describe("aarch64", 0xab22c020).op.formula.apply(10, 0xffffffff), 9);
    // asrs r3, r3, #1
    EXPECT_EQ(describe("arm", 0x105b, true).op.formula.apply(0x80000000, 0), 0xc0000000);
    const Formula x86 = gem5::describe_op("SAR_R_I : srai r13d, r13d, 0x2", "IntAlu", true).formula;
    EXPECT_EQ(x86.apply(0xfffffff0, 0), 0xfffffffc);
}

TEST(Decoding, FindsArmsReturns) {
    EXPECT_EQ(describe("arm", 0xbd10, true).op.flow, Flow::ret);  // pop {r4, pc}
    EXPECT_EQ(describe("arm", 0xe49df004).op.flow, Flow::ret);    // ldr pc, [sp], #4
    const Decoded conditional = describe("arm", 0x012fff1e);      // bxeq lr
    EXPECT_EQ(conditional.op.flow, Flow::ret);
    EXPECT_TRUE(conditional.is_conditional);
    EXPECT_EQ(describe("arm", 0x9a000000).op.flow, Flow::branch);  // bls
    EXPECT_EQ(describe("arm", 0x9b000000).op.flow, Flow::call);    // blls
}

TEST(Decoding, OneCompressedEncodingDependsOnTheWidth) {
    EXPECT_EQ(expand_riscv(0x2505, 64), 0x0015051b);  // addiw a0, a0, 1
    EXPECT_EQ(expand_riscv(0x2505, 32), 0x620000ef);  // jal ra, +0x620
    EXPECT_EQ(expand_riscv(0x6108, 64), 0x00053503);  // ld a0, 0(a0)
    EXPECT_EQ(expand_riscv(0x6108, 32), 0x00052507);  // flw fa0, 0(a0)
    EXPECT_EQ(expand_riscv(0, 64), std::nullopt);
}

TEST(CoherentCaches, AWriteTakesTheLineFromItsOwnProcessOnly) {
    const std::vector<ThreadInfo> threads{
        {.core = 0}, {.core = 1}, {.address_space = 1, .core = 2}};
    CoherentCaches caches({.line_size = 64, .sets = 2, .ways = 2}, threads);
    const auto fill = [&](u16 thread, Access access, u64 address) {
        AccessOutcome outcome{.object = thread};
        caches.access({.access = access, .access_size = 8},
                      {.address = {address}, .thread = thread}, true, outcome);
        return outcome.fill;
    };
    EXPECT_EQ(fill(0, Access::load, 0), Fill::compulsory);
    EXPECT_EQ(fill(1, Access::load, 8), Fill::compulsory);
    EXPECT_EQ(fill(2, Access::store, 0), Fill::compulsory);
    EXPECT_EQ(fill(0, Access::load, 0), Fill::none);
    EXPECT_EQ(fill(1, Access::store, 8), Fill::none);
    EXPECT_EQ(fill(0, Access::load, 0), Fill::coherence);
    EXPECT_EQ(fill(2, Access::load, 0), Fill::none);
}

}  // namespace
}  // namespace cycleprof
