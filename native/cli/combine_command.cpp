#include <fmt/core.h>

#include "base/error.h"
#include "commands.h"
#include "indexer/combine.h"
#include "indexer/given_files.h"
#include "indexer/slice_weights.h"
#include "query/summary.h"
#include "terminal.h"

namespace cycleprof {

void run_combine(CombineRequest request) {
    Words& slices = request.slices;
    if (file_starts_with(slices.front(), "\177ELF")) {
        request.elves.insert(request.elves.begin(), slices.front());
        slices.erase(slices.begin());
    }
    if (slices.empty()) fail("No slice follows the program.");
    std::vector<double> weights;
    if (request.weights_file) weights = read_weights(*request.weights_file);
    for (const std::string& weight : request.weights) weights.push_back(parse_weight(weight));
    if (!request.weights_file && weights.empty()) weights.assign(slices.size(), 1);
    if (weights.size() != slices.size())
        fail("There are {} slices and {} weights. Give one for each, in the same order.",
             slices.size(), weights.size());
    add_recorded_program(slices.front(), request.elves);

    std::vector<OpenedIndex> opened;
    std::vector<const Index*> indexes;
    for (const std::string& slice : slices) {
        IndexRequest one = request.index;
        one.trace = slice;
        one.output.reset();
        indexes.push_back(opened.emplace_back(open_for_user(one, request.elves)).index.get());
        std::error_code ignored;
        if (std::filesystem::equivalent(indexes.back()->records().file().path(),
                                        *request.index.output, ignored))
            fail("{} is one of the slices. Choose another name with -o.",
                 request.index.output->string());
    }
    const GivenFiles files(request.elves);
    IndexRequest whole{.output = request.index.output, .sysroot = request.index.sysroot};
    files.add_to(whole);
    Progress progress = terminal_progress();
    const OpenedIndex combined = combine(indexes, weights, whole, progress);
    print_warnings(combined.warnings);
    print_warnings(warnings_about(*combined.index));
    fmt::print("{}: {}\n", whole.output->string(), describe(*combined.index));
}

}  // namespace cycleprof
