#include "replay/monitor.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

[[noreturn]] void reject() {
    fail("The replay's monitor is for the prof-* commands: see help prof-goto.");
}

std::vector<u64> numbers_in(std::string_view text, size_t needed = 0) {
    std::vector<u64> numbers;
    for (const std::string_view word : split(text, ',')) {
        const std::optional<u64> number = parse_integer<u64>(word);
        if (!number) reject();
        numbers.push_back(*number);
    }
    if (needed != 0 && numbers.size() != needed) reject();
    return numbers;
}

u64 number_in(std::string_view text) { return numbers_in(text, 1)[0]; }

RunSet runs_in(std::string_view text) {
    const std::vector<u64> ends = numbers_in(text);
    std::vector<RunSet::Run> runs;
    for (size_t at = 0; at + 1 < ends.size(); at += 2) runs.push_back({ends[at], ends[at + 1]});
    return RunSet(std::move(runs));
}

CostEvent event_from(std::span<const std::string_view> settings) {
    CostEvent event;
    for (const std::string_view setting : settings) {
        const std::string_view key = setting.substr(0, setting.find('='));
        const std::string_view value = setting.substr(std::min(key.size() + 1, setting.size()));
        if (key == "miss") {
            event.needs_miss = true;
        } else if (key == "mispredict") {
            event.needs_mispredict = true;
        } else if (key == "stall") {
            event.least_stall = static_cast<u32>(std::min<u64>(number_in(value), no_id));
        } else if (key == "ops" || key == "objects") {
            (key == "ops" ? event.ops : event.objects) = runs_in(value);
        } else if (key == "range") {
            const std::vector<u64> span = numbers_in(value, 2);
            event.range = {{span[0]}, span[1]};
        } else if (key == "lifetime") {
            const std::vector<u64> ends = numbers_in(value, 2);
            event.from = {ends[0]};
            event.until = {ends[1]};
        } else {
            reject();
        }
    }
    return event;
}

RecordIndex destination(Tape& tape, std::string_view text) {
    if (text.starts_with("cycle="))
        return tape.at_cycle({static_cast<i64>(number_in(text.substr(6)) & ~u64{0} >> 1)});
    const RecordIndex index{number_in(text)};
    if (index >= tape.end()) return tape.end();
    return index <= tape.begin() ? tape.begin() : tape.start_of(index);
}

}  // namespace

void obey_monitor(Process& process, std::string_view command) {
    const std::vector<std::string_view> words = split(command, ' ');
    if (words.size() == 2 && words[0] == "jump") {
        process.arm_jump(destination(process.tape(), words[1]));
    } else if (words.size() == 3 && words[0] == "variable") {
        process.define_variable(number_in(words[1]), number_in(words[2]));
    } else if (words.size() >= 2 && words[0] == "event") {
        process.define_event(number_in(words[1]), event_from(std::span(words).subspan(2)));
    } else {
        reject();
    }
}

}  // namespace cycleprof
