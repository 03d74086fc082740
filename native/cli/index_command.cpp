#include <fmt/core.h>

#include "base/text.h"
#include "commands.h"
#include "indexer/given_files.h"
#include "query/summary.h"
#include "query/sums.h"
#include "samples/tables.h"
#include "terminal.h"

namespace cycleprof {

std::string describe(const Index& index) {
    if (index.records().is_sampled()) {
        const SampleTables tables(index.records().file());
        std::string text;
        for (const SampledEvent& event : tables.events)
            text += fmt::format("{} sample{} of {}, ", with_commas(event.samples),
                                event.samples == 1 ? "" : "s", tables.text(event.name));
        return text + with_commas(index.records().file().size()) + " bytes";
    }

    return fmt::format("{} instructions in {} cycles, {} bytes",
                       with_commas(total_of(index.totals()).instructions),
                       with_commas(index.trace().span()),
                       with_commas(index.records().file().size()));
}

OpenedIndex open_for_user(IndexRequest request, const Words& elves) {
    const GivenFiles files(elves);
    files.add_to(request);
    Progress progress = terminal_progress();
    OpenedIndex opened = open_index(request, progress);
    print_warnings(opened.warnings);
    return opened;
}

void run_index(const IndexRequest& request, const Words& elves) {
    IndexRequest thorough = request;
    thorough.checks_whole = true;
    const OpenedIndex opened = open_for_user(thorough, elves);
    const Index& index = *opened.index;
    print_warnings(warnings_about(index));
    fmt::print("{}: {}{}\n", index.records().file().path().string(), describe(index),
               opened.work == OpenedIndex::Work::reused ? " (up to date)" : "");
}

}  // namespace cycleprof
