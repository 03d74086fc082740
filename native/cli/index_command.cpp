#include <fmt/core.h>

#include "base/text.h"
#include "commands.h"
#include "query/summary.h"
#include "terminal.h"

namespace cycleprof {

std::string describe(const Index& index) {
    u64 instructions = 0;
    for (const Cost& cost : index.totals().ops) instructions += cost.instructions;
    return fmt::format("{} instructions in {} cycles, {} bytes", with_commas(instructions),
                       with_commas(index.trace().span()),
                       with_commas(index.records().file().size()));
}

void run_index(IndexRequest request, const std::optional<Path>& elf) {
    const std::unique_ptr<Program> program = elf ? std::make_unique<Program>(*elf) : nullptr;
    request.program = program.get();
    Progress progress = terminal_progress();
    const OpenedIndex opened = open_index(request, progress);
    const Index& index = *opened.index;
    print_warnings(opened.warnings);
    print_warnings(warnings_about(index));
    fmt::print("{}: {}{}\n", index.records().file().path().string(), describe(index),
               opened.work == OpenedIndex::Work::reused ? " (up to date)" : "");
}

}  // namespace cycleprof
