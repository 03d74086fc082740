#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>
#include <map>
#include <numeric>

#include "readers/host_machine.h"
#include "scratch.h"
#include "stream/interleaver.h"
#include "stream/schedule.h"

namespace cycleprof {
namespace {

/// Each record's first result is its place in the order in which it was added.
struct OrderKeeper : RecordSink {
    std::vector<std::pair<Record, u64>> records;
    void define(const StaticOp& /*op*/) override {}
    void add_flushed(const FlushedOp& /*op*/) override {}
    void append(const Record& record, const Stages& /*stages*/, const Values& values) override {
        records.emplace_back(record, values.results[0]);
    }
};

std::vector<StaticOp> access_ops() {
    std::vector<StaticOp> ops;
    for (const Access access : {Access::load, Access::store, Access::atomic})
        for (const u8 size : {u8{1}, u8{8}}) ops.push_back({.access = access, .access_size = size});
    return ops;
}

OrderKeeper laid_out(const std::vector<Record>& records, bool interleaves) {
    const std::vector<StaticOp> ops = access_ops();
    OrderKeeper kept;
    Interleaver interleaver(ops, kept);
    interleaver.turn(interleaves);
    for (u64 at = 0; at < records.size(); ++at) interleaver.add(records[at], {.results = {at}});
    interleaver.flush();
    return kept;
}

Record access_by(u16 thread, OpId op, u64 address) {
    return {{.address = {address}, .op = op, .thread = thread, .flags = Record::has_address}};
}

/// For each record, the one before it in its thread, and the last to write each of its bytes.
std::map<u64, std::vector<u64>> what_each_follows(const OrderKeeper& run) {
    const std::vector<StaticOp> ops = access_ops();
    std::map<u64, std::vector<u64>> follows;
    std::map<u64, u64> writers, latest;
    for (const auto& [record, place] : run.records) {
        follows[place].push_back(std::exchange(latest[record.thread], place + 1));
        for (u64 byte = 0; byte < ops[record.op].access_size; ++byte) {
            u64& writer = writers[record.address.value + byte];
            follows[place].push_back(writer);
            if (ops[record.op].access != Access::load) writer = place + 1;
        }
    }
    return follows;
}

RC_GTEST_PROP(Interleaver, LetsEachAccessSeeWhatItSaw, ()) {
    std::vector<Record> records;
    const u64 spread = *rc::gen::element<u64>(16, 300, 20000);
    for (int turn = 0; turn < 6; ++turn) {
        const u16 thread = *rc::gen::inRange<u16>(0, 4);
        for (int left = *rc::gen::inRange(1, 120); left > 0; --left)
            records.push_back(access_by(thread, *rc::gen::resize(100, rc::gen::inRange<OpId>(0, 6)),
                                        *rc::gen::resize(100, rc::gen::inRange<u64>(1, spread))));
    }
    RC_ASSERT(what_each_follows(laid_out(records, true)) ==
              what_each_follows(laid_out(records, false)));
}

TEST(Interleaver, LaysThreadsThatShareOnlyALineSideBySide) {
    constexpr OpId store = 3;
    std::vector<Record> records(1000, access_by(0, store, 64));
    records.resize(2000, access_by(1, store, 72));
    const OrderKeeper run = laid_out(records, true);
    const auto is_second = [](const auto& it) { return it.first.thread == 1; };
    EXPECT_NEAR(std::count_if(run.records.begin(), run.records.begin() + 1000, is_second), 500, 32);
}

TEST(Schedule, WeighsItsWindowsToTheWholeRun) {
    for (const u64 length : {u64{29'000'000}, u64{31'000'000}, u64{5'000'000'000}}) {
        Schedule schedule({});
        std::vector<u64> timed;
        for (u64 done = 0; done < length; done += 1000) {
            timed.resize(schedule.sample() + 1);
            timed.back() += schedule.phase() == Schedule::Phase::timed ? 1000 : 0;
            schedule.advance(1000, 1000);
        }
        const std::vector<u32> weights = schedule.weights();
        const u64 total = std::inner_product(timed.begin(), timed.end(), weights.begin(), u64{0});
        EXPECT_NEAR(static_cast<double>(total) / static_cast<double>(length), 1, 0.002);
        EXPECT_EQ(schedule.has_sampled(), length > Schedule::short_run);
        // The windows grow in number as the root of the run's length.
        EXPECT_LT(static_cast<double>(timed.size()), std::sqrt(static_cast<double>(length)) / 100);
    }
}

TEST(HostMachine, HasTheSystemsCachesAndTheNearestCore) {
    const Scratch scratch;
    const auto put = [&](const std::string& name, const std::string& text) {
        std::filesystem::create_directories(scratch.path(name).parent_path());
        std::ofstream(scratch.path(name)) << text << '\n';
    };
    put("proc/cpuinfo",
        "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 158\nmodel name\t: i7");
    const std::string cache = "sys/devices/system/cpu/cpu0/cache/index";
    for (const auto& [name, text] :
         std::map<std::string, std::string>{{"0/level", "1"},
                                            {"0/type", "Data"},
                                            {"0/size", "48K"},
                                            {"0/ways_of_associativity", "12"},
                                            {"1/level", "2"},
                                            {"1/type", "Unified"}})
        put(cache + name, text);
    const Machine machine = host_machine(scratch.path(""));
    EXPECT_EQ(machine.source, "host (skylake)");
    EXPECT_EQ(machine.l1d->size(), 48 << 10);
    EXPECT_EQ(machine.l1d->ways, 12);
    EXPECT_EQ(machine.unmodelled.back(), "the host's own l2, which the system does not describe");
}

}  // namespace
}  // namespace cycleprof
