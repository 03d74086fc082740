// What an index keeps for a model of the machine, though no query shows it.
#include <regex>
#include <set>

#include "indexer/indexer.h"
#include "support.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

struct RecordedRun {
    std::string folder;
    std::string trace;
    std::string elf;
    std::string description;
    std::string statistics;
};

std::string text_of(const Path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// An index does without the blanks, XML's declaration and the comments on gem5's statistics.
std::string substance_of(const std::string& text) {
    return std::regex_replace(text, std::regex(R"(<\?xml.*?\?>|# .*|\s)"), "");
}

std::vector<FlushedOp> flushed_ops_of(const Records& records) {
    std::vector<FlushedOp> all;
    Block block;
    for (size_t number = 0; number < records.blocks().size(); ++number) {
        records.read(number, Block::with_flushed_ops, block);
        for (const PlacedFlush& it : block.flushed) all.push_back(it.op);
    }
    return all;
}

/// The run is indexed from a copy of its files, which is then removed.
class Kept : public testing::TestWithParam<RecordedRun> {
protected:
    Kept() : folder_(Path(CYCLEPROF_TEST_DATA) / GetParam().folder), program_(own(GetParam().elf)) {
        fs::create_directory(scratch_.path("run"));
        for (const std::string& name :
             {GetParam().trace, GetParam().description, GetParam().statistics})
            if (!name.empty()) fs::copy_file(own(name), scratch_.path("run") / name);
        built_ = open_index({.trace = scratch_.path("run") / GetParam().trace,
                             .program = &program_,
                             .output = scratch_.path("run.cpx")},
                            progress_);
        fs::remove_all(scratch_.path("run"));
        again_ = open_index({.trace = scratch_.path("run.cpx"),
                             .program = &program_,
                             .output = scratch_.path("again.cpx"),
                             .settings = std::vector<std::string>{"l1d.ways=2"}},
                            progress_);
    }

    [[nodiscard]] Path own(const std::string& name) const { return folder_ / name; }

    Scratch scratch_;
    Progress progress_;
    Path folder_;
    Program program_;
    OpenedIndex built_;
    OpenedIndex again_;
};

TEST_P(Kept, FlushedOpsWithTheirPcsAndAddresses) {
    const Records& records = built_.index->records();
    const std::vector<FlushedOp> flushed = flushed_ops_of(records);
    ASSERT_GT(flushed.size(), 100);
    EXPECT_EQ(flushed.size(), records.trace().flushed_ops);

    std::set<Address> accessed;
    Block block;
    for (size_t number = 0; number < records.blocks().size(); ++number) {
        records.read(number, 0, block);
        for (const Record& record : block.records)
            if (record.is(Record::has_address)) accessed.insert(record.address);
    }
    size_t in_code = 0;
    size_t addressed = 0;
    size_t also_retired = 0;
    for (const FlushedOp& op : flushed) {
        const std::optional<Decoded> found = LoadedFile{&program_}.describe(op.pc);
        in_code += found ? 1 : 0;
        if (!op.address) continue;
        ++addressed;
        also_retired += accessed.count(*op.address);
        EXPECT_TRUE(found && found->op.access != Access::none) << op.pc.value;
    }
    // A wrong path may run off the end of the code, and mostly touches what the right one does.
    EXPECT_GT(in_code, flushed.size() * 9 / 10);
    // gem5's run sends only 6 requests for ops that it then squashes.
    EXPECT_GE(addressed, 5);
    EXPECT_GT(also_retired, addressed / 2);

    EXPECT_EQ(again_.work, OpenedIndex::Work::analysed);
    EXPECT_EQ(flushed_ops_of(again_.index->records()), flushed);
}

TEST_P(Kept, TheSimulatorsOwnFiles) {
    const std::string statistics = GetParam().statistics;
    for (const OpenedIndex* opened : {&built_, &again_}) {
        const MachineFiles files = opened->index->records().machine_files();
        EXPECT_EQ(substance_of(files.description),
                  substance_of(text_of(own(GetParam().description))));
        EXPECT_EQ(substance_of(files.statistics),
                  statistics.empty() ? "" : substance_of(text_of(own(statistics))));
    }
}

INSTANTIATE_TEST_SUITE_P(Simulators, Kept,
                         testing::Values(RecordedRun{"onikiri/foo", "vis.c0.log.gz", "foo",
                                                     "result.xml", ""},
                                         RecordedRun{"gem5/sort-rv64", "trace.out.xz", "sort",
                                                     "config.ini", "stats.txt"}),
                         [](const auto& it) { return it.param.elf; });

}  // namespace
}  // namespace cycleprof
