#include "record/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "isa/assembly.h"

namespace cycleprof {
namespace {

constexpr auto common_keys = std::to_array<std::string_view>(
    {"l1d.size", "l1d.ways", "l1d.line", "l1d.latency", "l1i.size", "l1i.ways", "l1i.latency",
     "l2.size", "l2.ways", "l2.latency", "memory.latency"});
constexpr auto perfectible = std::to_array<std::string_view>({"l1d", "l1i", "l2", "branch"});

/// gem5 takes "kB" for 1,024 bytes too.
u64 parse_setting(std::string_view key, std::string_view text) {
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::string_view unit = text.substr(digits);
    const auto is_one_of = [&](std::initializer_list<std::string_view> units) {
        return key.ends_with(".size") && std::ranges::find(units, unit) != units.end();
    };
    u64 scale = unit.empty() || (unit == "B" && key.ends_with(".size")) ? 1 : 0;
    if (is_one_of({"KiB", "kB", "KB", "k", "K"})) scale = 1 << 10;
    if (is_one_of({"MiB", "MB", "M"})) scale = 1 << 20;
    const u64 number = parse_integer<u32>(text.substr(0, digits)).value_or(0) * scale;
    const u64 most = key.ends_with(".size") ? 1 << 30 : 1 << 14;
    if (number == 0 || number > most) {
        fail("--set {}={}: expected {}.", key, excerpt(text),
             key.ends_with(".size") ? "a size up to 1024MiB, such as 16KiB"
                                    : "a whole number from 1 to 16384");
    }
    return number;
}

}  // namespace

MachineChanges MachineChanges::parse(const Words& settings, const Words& perfect_parts) {
    MachineChanges changes;
    for (const std::string_view setting : settings) {
        const size_t equals = setting.find('=');
        if (equals == std::string_view::npos)
            fail("--set {}: expected KEY=VALUE, as in l1d.size=16KiB.", excerpt(setting));
        const std::string key(setting.substr(0, equals));
        const std::string_view value = setting.substr(equals + 1);
        if (std::ranges::find(common_keys, key) != common_keys.end()) {
            changes.numbers[key] = parse_setting(key, value);
        } else if (std::ranges::count(key, '.') > 1 ||
                   starts_with_one_of(key, {"system.", "board."}) ||
                   key.find("/@") != std::string::npos) {
            changes.parameters.emplace_back(key, value);
        } else {
            fail(
                "Unknown setting {}. There are {}, and the simulator's own, such as Onikiri's "
                "Fetcher/@FetchWidth and gem5's system.cpu.fetchWidth.",
                excerpt(key), fmt::join(common_keys, ", "));
        }
    }
    for (const std::string& parts : perfect_parts) {
        for (const std::string_view part : split(parts, ',')) {
            if (std::ranges::find(perfectible, part) == perfectible.end())
                fail("--perfect {}: expected one of {}.", excerpt(part),
                     fmt::join(perfectible, ", "));
            changes.perfect.emplace(part);
        }
    }
    return changes;
}

std::optional<u64> MachineChanges::find(std::string_view part, std::string_view property) const {
    const auto found = numbers.find(fmt::format("{}.{}", part, property));
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

CacheShape CacheShape::changed(std::string_view cache, const MachineChanges& changes) const {
    const CacheShape shape{changes.find(cache, "size").value_or(size),
                           changes.find(cache, "ways").value_or(ways),
                           changes.find("l1d", "line").value_or(line)};
    if (shape == *this) return shape;
    if (!std::has_single_bit(shape.line) || shape.line < 16 || shape.line > 512)
        fail("l1d.line must be a power of two from 16 to 512, not {}.", shape.line);
    if (shape.ways == 0 || shape.size % (shape.ways * shape.line) != 0 ||
        !std::has_single_bit(shape.sets())) {
        fail(
            "{0} cannot have {1} bytes in {2} ways of {3}-byte lines: the number of sets must be a "
            "power of two. Set {0}.size and {0}.ways to match.",
            cache, with_commas(shape.size), shape.ways, shape.line);
    }
    return shape;
}

std::string RecordRequest::title() const {
    Words words = command;
    words.front() = Path(words.front()).filename().string();
    Words notes{producer};
    if (machine) notes.push_back(Path(*machine).filename());
    notes.insert(notes.end(), model_settings.begin(), model_settings.end());
    if (function) notes.push_back("calls of " + *function);
    if (configuration) notes.push_back(configuration->filename().string());
    for (const std::string& part : changes.perfect) notes.push_back("perfect " + part);
    for (const auto& [key, number] : changes.numbers)
        notes.push_back(fmt::format("{}={}", key, number));
    for (const auto& [key, value] : changes.parameters)
        notes.push_back(fmt::format("{}={}", key, value));
    for (const auto& [name, count] :
         {std::pair("skip", skip), std::pair("warm-up", warm_up), std::pair("limit", limit)})
        if (count) notes.push_back(fmt::format("{} {}", name, *count));
    return fmt::format("{} ({})", quoted_for_shell(words), fmt::join(notes, ", "));
}

u64 parse_count(std::string_view option, std::string_view text) {
    std::string digits(text);
    const size_t suffix =
        text.empty() ? std::string::npos : std::string_view("kMGKmg").find(text.back());
    size_t zeros = 0;
    if (suffix != std::string::npos) {
        zeros = 3 * (suffix % 3 + 1);
        digits.pop_back();
    }
    if (const size_t point = digits.find('.');
        point != std::string::npos && digits.size() - point - 1 <= zeros) {
        zeros -= digits.size() - point - 1;
        digits.erase(point, 1);
    }
    const auto count =
        digits.empty() ? std::nullopt : parse_integer<u64>(digits.append(zeros, '0'));
    if (!count || *count > u64{1} << 60) {
        fail("{} {}: expected a count, such as 5000, 200k or 1.5M.", option, excerpt(text));
    }
    return *count;
}

}  // namespace cycleprof
