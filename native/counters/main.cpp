// The process that holds the counters for prof-counters; gdbext/cycleprof/counters/server.py is the
// other end. A request is one line. Its reply is rows of tab-separated fields, and then an empty
// line. A row that starts with "!" is an error.
//
//   source         the name of the library that counts; with "names", of that which lists
//   list           a row for each event: name, kind, meaning, why it cannot be counted
//   generic EVENT  its generic name, if it has one
//   choose EVENT   why it cannot be counted, if it cannot
//   attach THREAD
//   read THREAD    a row of counts of all threads, and one of this thread if it is attached
//   resolvers FILE a row of the offsets of its indirect functions
//   slots FUNCTION FILE   a row of the places where the loader puts that function's address
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "generic_events.h"
#include "process_counters.h"
#include "program/dynamic_linking.h"

/// What the counters show for a call of this is what GDB's stops add to any call.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void cycleprof_empty_function() {
    // GDB steps over the first instruction, and if that returned, one trap would do for two.
    asm volatile("nop");
}

namespace cycleprof {
namespace {

constexpr int empty_calls = 31;

std::string row(std::string_view text) { return text.empty() ? "" : fmt::format("{}\n", text); }

std::string row_of(const std::vector<u64>& numbers) {
    return row(fmt::to_string(fmt::join(numbers, "\t")));
}

std::string list_events(const ProcessCounters& counters) {
    std::string rows;
    for (auto [name, kind, meaning] : counters.catalog().events()) {
        std::ranges::replace_if(
            meaning, [](char it) { return it == '\t' || it == '\n'; }, ' ');
        rows += fmt::format("{}\t{}\t{}\t{}\n", name, kind, meaning, counters.obstacle(name));
    }
    return rows;
}

std::string answer(ProcessCounters& counters, const std::string& request) {
    const std::string verb = request.substr(0, request.find(' '));
    const std::string operand(trim(std::string_view(request).substr(verb.size())));
    if (verb == "source")
        return row((operand == "names" ? counters.catalog() : counters.source()).name());
    if (verb == "list") return list_events(counters);
    // A process maps other files than ELFs too.
    if (verb == "resolvers")
        return row_of(file_starts_with(operand, "\177ELF") ? resolver_offsets(ElfImage(operand))
                                                           : std::vector<u64>{});
    if (const size_t blank = operand.find(' '); verb == "slots") {
        const Path file = operand.substr(blank + 1);
        return row_of(file_starts_with(file, "\177ELF")
                          ? pointer_slots(ElfImage(file), operand.substr(0, blank))
                          : std::vector<u64>{});
    }
    if (verb == "generic") {
        const GenericEvent* generic = find_generic_event(operand);
        return generic == nullptr || has_modifiers(operand) ? "" : row(generic->name);
    }
    if (verb == "choose") return row(counters.choose(operand));
    const std::optional<pid_t> thread = parse_integer<pid_t>(operand);
    if (verb == "attach" && thread) {
        counters.attach(*thread);
        return "";
    }
    if (verb != "read" || !thread) fail("\"{}\" is no request.", excerpt(request));
    const auto [own, all] = counters.read(*thread);
    return row_of(all) + row_of(own);
}

void serve() {
    // Each event of each thread takes a descriptor.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    ProcessCounters counters;
    for (std::string request; std::getline(std::cin, request);) {
        std::string reply;
        try {
            reply = answer(counters, request);
        } catch (const Error& error) {
            reply = fmt::format("!{}\n", error.what());
        }
        std::cout << reply + "\n" << std::flush;
    }
}

}  // namespace
}  // namespace cycleprof

int main(int count, char** arguments) {
    try {
        if (count == 2 && std::string_view(arguments[1]) == "--empty-calls") {
            for (int call = 0; call < cycleprof::empty_calls; ++call) cycleprof_empty_function();
        } else {
            cycleprof::serve();
        }
        return 0;
    } catch (const std::exception& error) {
        std::cout << '!' << error.what() << "\n\n";
    }
    return 1;
}
