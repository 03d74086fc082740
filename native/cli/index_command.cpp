#include <fmt/core.h>

#include "base/text.h"
#include "commands.h"
#include "query/summary.h"
#include "terminal.h"

namespace cycleprof {

void run_index(IndexRequest request, const std::optional<Path>& elf) {
    const std::unique_ptr<Program> program = elf ? std::make_unique<Program>(*elf) : nullptr;
    request.program = program.get();
    Progress progress = terminal_progress();
    const OpenedIndex opened = open_index(request, progress);
    const Index& index = *opened.index;
    print_warnings(opened.warnings);
    print_warnings(warnings_about(index));
    u64 instructions = 0;
    for (const Cost& cost : index.totals().ops) instructions += cost.instructions;
    fmt::print("{}: {} instructions in {} cycles, {} bytes{}\n",
               index.records().file().path().string(), with_commas(instructions),
               with_commas(index.trace().span()), with_commas(index.records().file().size()),
               opened.work == OpenedIndex::Work::reused ? " (up to date)" : "");
}

}  // namespace cycleprof
