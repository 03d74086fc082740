#include <fmt/format.h>

#include "base/error.h"
#include "commands.h"
#include "readers/machine_file.h"
#include "trace/machine_keys.h"

namespace cycleprof {

void run_machine(const std::string& name, const Words& settings) {
    if (name.empty()) {
        if (!settings.empty()) fail("Name the machine that --set is to change.");
        fmt::print("{:<12}This machine's caches, with the nearest of these cores\n", host_name);
        for (const BundledMachine& it : bundled_machines())
            fmt::print("{:<12}{}\n", it.name, it.description());
        return;
    }
    Machine machine = names_a_machine(name) ? load_machine(name)
                                            : open_for_user({.trace = name}, {}).index->machine();
    if (!machine.is_whole())
        fail("{} does not come with a whole description of its machine.", name);
    apply_settings(machine, settings);
    fmt::print("{}", machine_text(machine));
}

}  // namespace cycleprof
