#pragma once

#include <map>
#include <string>
#include <vector>

#include "indexer/indexer.h"
#include "record/request.h"

namespace cycleprof {

/// Opens or builds the index, with progress and warnings. The first of `elves` is the main program.
OpenedIndex open_for_user(IndexRequest request, const Words& elves);

void run_index(const IndexRequest& request, const Words& elves);

struct CombineRequest {
    IndexRequest index;
    Words slices, elves, weights;
    std::optional<Path> weights_file;
};

void run_combine(CombineRequest request);

/// Prints a machine as a file. With no name, lists those that are bundled.
void run_machine(const std::string& name, const Words& settings);

/// "1,000 instructions in 2,000 cycles, 3,000 bytes"
std::string describe(const Index& index);

/// These two return the exit status.
int run_cc(const std::vector<std::string>& arguments);
int run_record(const RecordRequest& request);

struct StudyRequest;
/// Returns the exit status. If it `only_lists`, it prints each job's command and runs none.
int run_study(const StudyRequest& request, bool only_lists);

/// Speaks GDB's remote protocol on standard input and output.
void run_serve(const Path& elf, const Path& trace);

/// Becomes GDB, which calls `start` of gdbext/cycleprof/extension.py; or fails.
[[noreturn]] void run_gdb(const IndexRequest& request, Words elves, const Words& arguments,
                          std::string_view start = "open_at_start");

/// The same, for a GDB that answers prof-`name` and ends. `words` are [ELF] TRACE and its
/// arguments.
[[noreturn]] void run_question(const std::string& name, Words words);

/// The same, for a GDB that counts `program`'s events. The options are those of prof-counters.
[[noreturn]] void run_counters(const std::map<std::string, std::string>& options,
                               const Words& program);

/// Through the environment, where they stay text. gdbext/cycleprof/extension.py reads them.
void pass_to_extension(const Words& words);

/// The command that starts a GDB with the extension.
Words gdb_with_extension();

/// Checks what cycleprof needs, and prints the cures. Returns the exit status.
int run_doctor();

/// Becomes a GDB that has the extension, or fails.
[[noreturn]] void become_gdb(const Words& arguments);

}  // namespace cycleprof
