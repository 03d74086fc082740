#include "readers/machine_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "readers/gem5/gem5.h"
#include "readers/host_machine.h"
#include "readers/ini.h"
#include "readers/onikiri/onikiri.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

constexpr auto bundled = std::to_array<BundledMachine>({
#include "bundled_machines.inc"
});

const BundledMachine* find_bundled(std::string_view name) {
    const auto* found = std::ranges::find(bundled, name, &BundledMachine::name);
    return found == bundled.end() ? nullptr : found;
}

std::string bundled_names() {
    std::vector<std::string_view> names{host_name};
    for (const BundledMachine& it : bundled) names.push_back(it.name);
    return fmt::to_string(fmt::join(names, ", "));
}

bool is_xml(std::string_view text) {
    return trim(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0)).starts_with('<');
}

Machine parse_machine(const Ini& ini, const std::string& name) {
    Machine machine;
    std::vector<std::string> settings;
    for (const std::string& section : ini.sections()) {
        for (const auto& [key, whole_value, line] : ini.entries(section)) {
            const std::string_view value =
                trim(std::string_view(whole_value).substr(0, whole_value.find_first_of("#;")));
            if (value.empty())
                fail("{}:{}: expected KEY = VALUE, not \"{}\".", name, line, excerpt(key));
            if (!section.empty() || key != "base") {
                settings.push_back(fmt::format("{}{}{}={}", trim(section),
                                               section.empty() ? "" : ".", key, value));
            } else if (find_bundled(value) != nullptr || value == host_name) {
                machine = load_machine(std::string(value));
            } else {
                fail("{}:{}: the base is one of {}, not {}.", name, line, bundled_names(),
                     excerpt(value));
            }
        }
    }
    try {
        apply_settings(machine, settings);
    } catch (const Error& error) {
        fail("{}: {}", name, error.what());
    }
    machine.source = name;
    return machine;
}

Machine read_machine_file(const std::string& name) {
    const std::string text = read_small_file(name);
    MachineFiles unused;
    if (is_xml(text) || name.ends_with(".xml"))
        return onikiri::read_result_xml(name, nullptr, unused);
    require_plain_text(text, name);
    const Ini ini(text);
    return ini.find("root", "type") ? gem5::read_config(name, nullptr, unused)
                                    : parse_machine(ini, name);
}

}  // namespace

std::span<const BundledMachine> bundled_machines() { return bundled; }

bool names_a_machine(const std::string& name) {
    if (find_bundled(name) != nullptr || name == host_name || name.ends_with(".ini") ||
        name.ends_with(".xml") || !std::filesystem::exists(name))
        return true;
    if (!std::filesystem::is_regular_file(name)) return false;
    std::string head(4096, '\0');
    head.resize(File::open(name).read_at(0, head));
    const Ini ini(head);
    return head.find('\0') == std::string::npos &&
           (is_xml(head) || ini.sections().size() > 1 || ini.find("", "base"));
}

Machine load_machine(const std::string& name) {
    if (name == host_name) return host_machine();
    const BundledMachine* ours = find_bundled(name);
    if (ours == nullptr && !std::filesystem::exists(name))
        fail("{} is no file, and none of the machines {}.", excerpt(name), bundled_names());
    Machine machine =
        ours == nullptr ? read_machine_file(name) : parse_machine(Ini(ours->text), name);
    if (!machine.is_whole())
        fail(
            "{} lacks one of the parts core, predictor, l1d, l1i and memory. Start from what "
            "cycleprof machine onikiri prints.",
            name);
    return machine;
}

std::string machine_text(const Machine& machine) {
    std::string text;
    for (std::string part : machine.unmodelled) {
        std::ranges::replace_if(
            part, [](u8 byte) { return byte < ' '; }, ' ');
        text += fmt::format("# Not modelled: {}\n", part);
    }
    std::string section;
    for (const auto& [key, value] : keys_of(machine)) {
        const size_t dot = key.find('.');
        if (std::exchange(section, key.substr(0, dot)) != key.substr(0, dot))
            text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", section);
        text += fmt::format("{} = {}\n", key.substr(dot + 1), value);
    }
    return text;
}

}  // namespace cycleprof
