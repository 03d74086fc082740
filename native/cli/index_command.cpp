#include <fmt/core.h>

#include "base/text.h"
#include "commands.h"
#include "indexer/given_files.h"
#include "query/summary.h"
#include "scanners/scanner.h"
#include "terminal.h"

namespace cycleprof {

std::string describe(const Index& index) {
    const Profile profile(index);
    return fmt::format("{}, {} bytes", scanner_for(profile)->contents(),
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
