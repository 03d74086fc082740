#include "readers/host_machine.h"

#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "readers/machine_file.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

/// Of the first processor.
std::string processor_fact(const Path& root, std::string_view key) {
    std::ifstream file(root / "proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (const std::vector<std::string_view> parts = split(line, ':');
            parts.size() == 2 && trim(parts[0]) == key)
            return std::string(trim(parts[1]));
    return "";
}

const char* nearest_core(const Path& root) {
    const u32 family = parse_integer<u32>(processor_fact(root, "cpu family")).value_or(0);
    const u32 model = parse_integer<u32>(processor_fact(root, "model")).value_or(0);
    const std::string vendor = processor_fact(root, "vendor_id");
    if (vendor == "AuthenticAMD" || vendor == "HygonGenuine") {
        const bool is_zen_4 = family == 0x19 && (model / 16 == 1 || model >= 0x60);
        return family > 0x19 ? "zen5" : is_zen_4 ? "zen4" : "zen3";
    }
    // Intel's models are in no order. These are Ice, Tiger and Rocket Lake; and then the Skylakes
    // that have higher numbers than Sapphire Rapids, which is the first with a Golden Cove.
    constexpr std::array sunny_coves{0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7};
    constexpr std::array late_skylakes{0x9e, 0xa5, 0xa6};
    if (family == 6 && std::ranges::count(sunny_coves, model) != 0) return "sunny-cove";
    const bool is_new = family > 15 || (family == 6 && model >= 0x8f &&
                                        std::ranges::count(late_skylakes, model) == 0);
    return is_new ? "golden-cove" : "skylake";
}

std::string first_word(const Path& path) {
    std::string word;
    std::ifstream(path) >> word;
    return word;
}

}  // namespace

Machine host_machine(const Path& root) {
    const char* const core = nearest_core(root);
    Machine machine = load_machine(core);
    machine.source = fmt::format("host ({})", core);
    const Path processor = root / "sys/devices/system/cpu/cpu0";
    for (int number = 0;; ++number) {
        const Path cache = processor / fmt::format("cache/index{}", number);
        const std::string level = first_word(cache / "level");
        if (level.empty()) break;
        const std::string type = first_word(cache / "type");
        const std::string name = "l" + level +
                                 (type == "Data"          ? "d"
                                  : type == "Instruction" ? "i"
                                                          : "");
        try {
            Machine changed = machine;
            apply_settings(changed,
                           {name + ".size=" + first_word(cache / "size"),
                            name + ".ways=" + first_word(cache / "ways_of_associativity")});
            machine = changed;
        } catch (const Error&) {
            machine.unmodelled.push_back(
                fmt::format("the host's own {}, which the system does not describe", name));
        }
    }
    if (const auto kilohertz =
            parse_integer<u64>(first_word(processor / "cpufreq/cpuinfo_max_freq")))
        machine.clock_hz = *kilohertz * 1000;
    return machine;
}

}  // namespace cycleprof
