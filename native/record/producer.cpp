#include "record/producer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "record/gem5/gem5.h"
#include "record/model/launch.h"
#include "record/model/model_recorder.h"
#include "record/onikiri/onikiri.h"
#include "record/perf/sampler.h"

namespace cycleprof {
namespace {

std::string escaped(std::string_view argument) {
    std::string text = ".";
    for (const char letter : argument) {
        const auto byte = static_cast<u8>(letter);
        text += byte < 128 && std::isalnum(byte) != 0 ? std::string(1, letter)
                                                      : fmt::format("%{:02x}", byte);
    }
    return text;
}

}  // namespace

std::span<const Tool> all_tools() {
    static const auto tools = std::to_array<Tool>({{model_name, nullptr},
                                                   {onikiri_producer.name, &onikiri_producer},
                                                   {gem5_producer.name, &gem5_producer},
                                                   {sampler_name, nullptr}});
    return tools;
}

Path Tool::find() const {
    if (producer != nullptr) return find_simulator(*producer, {});
    return name == model_name ? find_valgrind_tool() : find_sampler();
}

const Tool& tool_named(std::string_view name) {
    for (const Tool& tool : all_tools())
        if (tool.name == name) return tool;
    fail("--with {}: expected {}.", excerpt(name), producer_names());
}

std::string producer_names() {
    std::string names;
    for (const Tool& tool : all_tools())
        names += fmt::format("{}{}", names.empty() ? "" : "|", tool.name);
    return names;
}

Path find_simulator(const Producer& producer, const std::optional<std::string>& option) {
    if (const auto named = option ? option : environment(producer.variable)) {
        std::optional<Path> found = find_program(*named);
        if (!found) found = find_program("./" + *named);
        if (!found) {
            fail("{} names {}, which is not a program that can be run.",
                 option ? "--simulator" : producer.variable, *named);
        }
        return *found;
    }
    for (const std::string_view name : producer.executables)
        if (const std::optional<Path> found = find_program(std::string(name))) return *found;
    fail(
        "{} is not installed: PATH has no {}. Build it from {}, and put it on PATH, or name it "
        "with --simulator or {}.",
        producer.title, fmt::join(producer.executables, " or "), producer.source,
        producer.variable);
}

std::optional<Words> passable_arguments(const Job& job, bool (*is_plain)(u8 byte)) {
    Words arguments(job.request.command.begin() + 1, job.request.command.end());
    const std::optional<std::string>& mark = job.program.escape_mark;
    const auto passes = [&](const std::string& argument) {
        return !argument.empty() && argument != mark && std::ranges::all_of(argument, is_plain);
    };
    if (std::ranges::all_of(arguments, passes)) return arguments;
    if (!mark) return std::nullopt;
    std::ranges::transform(arguments, arguments.begin(), escaped);
    arguments.insert(arguments.begin(), *mark);
    return arguments;
}

std::string last_lines(std::string_view log, size_t count) {
    std::vector<std::string_view> lines = split(log, '\n');
    std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
    return fmt::to_string(fmt::join(std::span(lines).last(std::min(count, lines.size())), "\n"));
}

std::string with_last_words(std::string_view what, std::string_view log) {
    const std::string words = last_lines(log, 6);
    return fmt::format("{}{}{}", what, words.empty() ? "." : ". Its last words:\n", words);
}

std::string nothing_simulated(const RecordRequest& request) {
    const u64 untimed = request.skip.value_or(0) + request.warm_up.value_or(0);
    if (untimed == 0) return "simulated 0 cycles: no instruction of the program ran.";
    return fmt::format(
        "simulated 0 cycles: the program ended within the {} instructions of --skip and --warm-up.",
        with_commas(untimed));
}

}  // namespace cycleprof
