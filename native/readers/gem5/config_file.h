#pragma once

#include <algorithm>
#include "base/text.h"
#include "readers/ini.h"
#include "trace/machine.h"

namespace cycleprof::gem5 {

using Model = Processor::Model;

/// A `config.ini`, in which each section is a part of the machine. What is absent is empty, or 0.
class ConfigFile : public Ini {
public:
    using Ini::Ini;

    [[nodiscard]] std::string text(const std::string& section, std::string_view key) const {
        return std::string(find(section, key).value_or(""));
    }

    [[nodiscard]] std::vector<std::string> words(const std::string& section,
                                                 std::string_view key) const {
        std::vector<std::string> found;
        for (const std::string_view word : split(find(section, key).value_or(""), ' '))
            if (!word.empty()) found.emplace_back(word);
        return found;
    }

    [[nodiscard]] u32 size(const std::string& section, std::string_view key,
                           u32 otherwise = 0) const {
        const std::vector<std::string> values = words(section, key);
        const auto value = values.empty() ? std::nullopt : parse_integer<u64>(values[0]);
        return static_cast<u32>(std::min<u64>(value.value_or(otherwise), 1 << 30));
    }

    [[nodiscard]] u64 period_of(const std::string& section) const {
        u64 divider = 1;
        std::string domain = text(section, "clk_domain");
        for (int depth = 0; depth < 2 && size(domain, "clock") == 0; ++depth) {
            divider *= size(domain, "clk_divider", 1) % 1024;
            domain = text(domain, "clk_domain");
        }
        return size(domain, "clock") * divider;
    }
};

/// Adds the caches, TLBs and memory that `cpu` is wired to.
void read_hierarchy(const ConfigFile& file, const Processor& cpu, Machine& machine);

/// Of the parameters that the model does not read, names those that are not at their defaults.
void name_unusual_settings(const ConfigFile& file, const Processor& cpu, Machine& machine);

/// Adds its pipeline and its predictor, if it is timed.
void read_pipeline(const ConfigFile& file, const Processor& cpu, Machine& machine);

}  // namespace cycleprof::gem5
