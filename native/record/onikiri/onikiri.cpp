#include "record/onikiri/onikiri.h"

#include <elf.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "readers/cursor.h"
#include "record/files.h"
#include "record/onikiri/configuration.h"

namespace cycleprof::onikiri {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view own_build_cure =
    "Build it with cycleprof cc, or else with -static -no-pie -march=rv64g and a C library built "
    "alike";

void check_instructions(const Executable& program) {
    if (const std::optional<std::string> place = program.find_compressed_code()) {
        const bool has_glibc = std::ranges::count(program.elf.function_symbols(),
                                                  "__libc_start_main", &NamedRange::name) != 0;
        fail("{} has compressed instructions, the first in {}, and Onikiri runs none{}. {}.",
             program.name, *place, has_glibc ? "; Debian's glibc is full of them" : "",
             own_build_cure);
    }
    constexpr auto known = std::to_array<std::string_view>(
        {"", "rv", "m", "a", "f", "d", "c", "zicsr", "zifencei", "zmmul", "zaamo", "zalrsc", "zca",
         "zcd", "zcf", "zicntr"});
    for (const std::string_view versioned : split(program.architecture, '_')) {
        const std::string_view extension =
            versioned.substr(0, versioned.find_first_of("0123456789"));
        if (std::ranges::find(known, extension) == known.end()) {
            fail(
                "{} is built for the RISC-V extension {}, which Onikiri lacks. Leave it out of "
                "-march.",
                program.name, excerpt(extension));
        }
    }
}

void check_segments(const Executable& program) {
    const std::vector<Segment>& segments = program.elf.segments();
    if (std::ranges::any_of(segments,
                            [](const Segment& it) { return it.executable && it.writable; })) {
        fail(
            "{} has data in an executable segment, where Onikiri drops every store. Build it with "
            "cycleprof cc, or link without -N and give it an initialised variable, so that data "
            "gets a segment of its own.",
            program.name);
    }
    if (std::ranges::count(segments, true, &Segment::executable) != 1) {
        fail("Onikiri needs all code in one segment, which {} does not have. {}.", program.name,
             own_build_cure);
    }
    const Segment* start = program.elf.segment_at(program.elf.entry());
    if (start == nullptr || !start->executable)
        fail("{} has no code at its entry point. {}.", program.name, own_build_cure);
}

void check(const Executable& program) {
    if (program.elf.machine() != EM_RISCV && program.elf.machine() != EM_ALPHA) {
        fail(
            "{} is a program for {}, and Onikiri records RISC-V and Alpha. Build it with cycleprof "
            "cc.",
            program.name, program.processor());
    }
    if (!program.elf.interpreter().empty() || program.elf.is_movable()) {
        fail("{} is {}, and Onikiri loads only static programs at fixed addresses. {}.",
             program.name,
             program.elf.interpreter().empty() ? "position-independent" : "dynamically linked",
             own_build_cure);
    }
    program.require_linux();
    check_instructions(program);
    check_segments(program);
}

/// Each message comes after the place in Onikiri's source that raised it.
std::string without_source(std::string_view message) {
    constexpr std::string_view label = "Message: ";
    if (const size_t start = message.find(label); start != std::string_view::npos)
        message.remove_prefix(start + label.size());
    return last_lines(message, 12);
}

/// It carries on after a wild access or a misspelt parameter.
Words warnings_in(std::string_view log) {
    constexpr std::string_view label = "\nWarning:\n";
    std::map<std::string_view, u64> counts;
    for (size_t at = 0; (at = log.find(label, at)) != std::string_view::npos;) {
        at += label.size();
        ++counts[trim(log.substr(at, log.find('\n', at) - at))];
    }
    Words warnings;
    for (const auto& [text, count] : counts) {
        warnings.push_back(fmt::format("Onikiri warns{}: {}",
                                       count == 1 ? "" : fmt::format(" {} times", count), text));
    }
    return warnings;
}

/// The first that committed. Onikiri only warns of it, and gives a load 0.
std::optional<std::string> wild_access_in(std::string_view log) {
    const size_t at = log.find("An access violation occurs.", log.find("MemOrderManager::Commit"));
    if (at == std::string_view::npos) return std::nullopt;
    const auto number_after = [&](std::string_view label) {
        const size_t start = log.find(label, at);
        u64 number = 0;
        if (start != std::string_view::npos)
            LineCursor(log.substr(start + label.size())).number<16>(number);
        return number;
    };
    return fmt::format("an access at {:#x} to address {:#x}", number_after("PC: 0/"),
                       number_after("address:"));
}

/// Onikiri echoes a limit as it was given, which may be with a suffix.
bool has_reached(pugi::xml_attribute limit, pugi::xml_attribute count) {
    if (limit.as_double() == 0) return false;
    return count.as_ullong() >= parse_count(limit.name(), trim(limit.value()));
}

bool stopped_at_limit(pugi::xml_node session) {
    const pugi::xml_node limits = session.child("Simulator").child("System");
    const pugi::xml_node counts = session.child("Result").child("System");
    return has_reached(limits.attribute("SimulationInsns"), counts.attribute("ExecutedInsns")) ||
           has_reached(limits.attribute("SimulationCycles"), counts.attribute("ExecutedCycles"));
}

/// A killed Onikiri describes no machine, so a second one is asked, in a folder without the pipe.
void fetch_description(const Job& job, pugi::xml_document& result) {
    const ScratchFolder folder;
    Words command = configure_description(job);
    command[1] = (job.scratch / command[1]).string();
    const File nowhere = create_file("/dev/null");
    Child child(command, {.folder = folder.path(), .output = &nowhere, .has_own_session = true});
    for (int tries = 0; tries < 500 && !child.has_ended(); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!result.load_file((folder.path() / "result.xml").c_str())) result.reset();
}

/// The counters of a run that did not end well are not those of its trace.
void keep_only_the_machine(const Job& job, pugi::xml_document& result, const Path& path) {
    if (result.child("Session").child("Result").child("Resource").empty())
        fetch_description(job, result);
    for (const pugi::xpath_node& found : result.select_nodes(
             "/Session/Result//@*[starts-with(name(), 'Num') or starts-with(name(), 'Executed')]"))
        found.parent().remove_attribute(found.attribute());
    std::error_code ignored;
    fs::remove(path, ignored);
    if (!result.child("Session").empty()) result.save_file(path.c_str());
}

std::string explain_death(const Job& job, const ProcessEnd& ending, std::string_view log) {
    if (ending.signal != SIGSEGV) return with_last_words(ending.describe(), log);
    // It prints each system call, and crashes if the exit comes during a warm-up.
    if (job.request.warm_up && last_lines(log, 1).find(" exit") != std::string::npos)
        return nothing_simulated(job.request);
    return with_last_words(
        ending.describe() +
            ", as it is when the program follows a bad pointer or meets an instruction that "
            "Onikiri lacks. Try the program under qemu-user",
        log);
}

/// Onikiri exits with status 0 whatever happens. Its errors are in result.xml, or else printed.
Outcome conclude(const Job& job, const ProcessEnd& ending, std::string_view log) {
    const Path path = job.scratch / "result.xml";
    pugi::xml_document result;
    if (!result.load_file(path.c_str())) result.reset();
    const pugi::xml_node session = result.child("Session");
    const std::string_view error =
        session.first_element_by_path("Result/Error/Message").child_value();
    Outcome outcome{.warnings = warnings_in(log)};
    if (!trim(error).empty()) {
        outcome.failure = "failed:\n" + without_source(error);
    } else if (ending.status != 0) {
        outcome.failure = explain_death(job, ending, log);
    } else if (session.empty()) {
        const size_t message = log.find("Message: ");
        outcome.failure = message == std::string_view::npos
                              ? with_last_words("ended without writing its results", log)
                              : "failed:\n" + without_source(log.substr(
                                                  message, log.find("\n\n", message) - message));
    } else if (session.child("Result").child("System").attribute("ExecutedCycles").as_ullong() ==
               0) {
        outcome.failure = nothing_simulated(job.request);
    }
    if (!outcome.failure.empty()) {
        keep_only_the_machine(job, result, path);
    } else if (const std::optional<std::string> access = wild_access_in(log)) {
        outcome.failure = fmt::format(
            "ran on after {}, which has no memory. Linux would have stopped the program there.",
            *access);
    } else {
        outcome.must_reach_exit = !stopped_at_limit(session);
    }
    return outcome;
}

constexpr auto executables = std::to_array<std::string_view>({"onikiri2", "onikiri"});

}  // namespace
}  // namespace cycleprof::onikiri

constexpr cycleprof::Producer cycleprof::onikiri_producer{
    .name = "onikiri",
    .title = "Onikiri",
    .executables = onikiri::executables,
    .variable = "CYCLEPROF_ONIKIRI",
    .source = "https://github.com/onikiri/onikiri2",
    .trace_file = "vis.c0.log",
    .check = onikiri::check,
    .prepare = onikiri::configure,
    .conclude = onikiri::conclude};
