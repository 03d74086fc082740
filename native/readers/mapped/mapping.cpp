#include "readers/mapped/mapping.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "readers/ini.h"

namespace cycleprof::mapped {
namespace {

using kanata::Stage;

constexpr size_t npos = std::string_view::npos;

constexpr std::string_view rsd = R"(
core = RSD
pc = ^{}:
address = load([#{}])
address = store(*[#{}])
miss = D$-miss
mispredict = Br-pred-miss
rename = Rn
dispatch = Ds
issue = Is
execute = X
complete = Rw
commit = Cm
)";

/// What export/formats/kanata.cpp writes. Its labels hold source text, so no mark is sought there.
constexpr std::string_view export_signature = "; exported by cycleprof with";
constexpr std::string_view exported = R"(
core = cycleprof export
pc = ^{}:
part = ^commits*, micro-op
rename = Rn
dispatch = Ds
issue = Is
execute = X
execute = Xmiss
complete = Wb
commit = Cm
)";
/// For each word after the signature.
constexpr auto exported_marks = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"accesses", "load = ^commits*, load\nstore = ^commits*, store\natomic = ^commits*, atomic\n"},
     {"addresses", "address = ^commits* at {}\n"},
     {"misses", "miss = ^commits*, missed\n"},
     {"mispredicts", "mispredict = ^commits*, mispredicted\n"}});

constexpr auto pattern_keys = std::to_array<std::pair<std::string_view, Patterns Mapping::*>>(
    {{"pc", &Mapping::pc},
     {"address", &Mapping::address},
     {"load", &Mapping::load},
     {"store", &Mapping::store},
     {"atomic", &Mapping::atomic},
     {"miss", &Mapping::miss},
     {"mispredict", &Mapping::mispredict},
     {"part", &Mapping::part}});
constexpr auto stage_keys =
    std::to_array<std::pair<std::string_view, Stage>>({{"rename", Stage::rename},
                                                       {"dispatch", Stage::dispatch},
                                                       {"issue", Stage::select},
                                                       {"execute", Stage::execute},
                                                       {"complete", Stage::complete},
                                                       {"commit", Stage::commit},
                                                       {"miss-stage", Stage::load_found_late},
                                                       {"mispredict-stage", Stage::mispredict}});

void add_entry(const Ini::Entry& entry, Mapping& mapping) {
    const auto key_of = [](const auto& it) { return it.first; };

    if (entry.key == "core") {
        mapping.core = excerpt(entry.value);
    } else if (const auto* pattern = std::ranges::find(pattern_keys, entry.key, key_of);
               pattern != pattern_keys.end()) {
        if ((entry.key == "pc" || entry.key == "address") && entry.value.find("{}") == npos)
            fail("{} needs {{}} where the number is, as in \"{} = 0x{{}}:\"", entry.key, entry.key);
        (mapping.*pattern->second).emplace_back(entry.value);
    } else if (const auto* stage = std::ranges::find(stage_keys, entry.key, key_of);
               stage != stage_keys.end()) {
        if (std::ranges::count(mapping.stages, entry.value, key_of) != 0)
            fail("the stage {} has a meaning already", excerpt(entry.value));
        mapping.stages.emplace_back(entry.value, stage->second);
    } else {
        fail(
            "\"{}\" is no key. There are core, pc, address, load, store, atomic, miss, mispredict, "
            "part, rename, dispatch, issue, execute, complete, commit, miss-stage and "
            "mispredict-stage",
            excerpt(entry.key));
    }
}

/// `source` is as for `for_each_mapping_entry`.
Mapping parse_mapping(const auto&... source) {
    Mapping mapping{.core = "an unknown core"};
    for_each_mapping_entry(source..., [&](const Ini::Entry& entry) { add_entry(entry, mapping); });
    mapping.is_guessed = mapping.pc.empty();
    if (!mapping.is_guessed) return mapping;
    // Fewer digits might be a count, or a word such as "fadd".
    for (const char* form : {"^[0x{}]", "^[*]{}", "^{}:", "^{} :"})
        mapping.pc.emplace_back(form, 4);
    mapping.pc.emplace_back("^{} ", 5);
    for (const char* form : {"PC {}", "PC:{}", "PC={}", "pc={}", "pc:{}", "0x{}:"})
        mapping.pc.emplace_back(form, 4);
    return mapping;
}

}  // namespace

Mapping read_mapping(const Path& path) {
    Mapping mapping = parse_mapping(path);
    mapping.is_users = true;
    return mapping;
}

Mapping guess_mapping(std::string_view head) {
    if (const size_t start = head.find(export_signature); start != npos) {
        const std::string_view words = head.substr(start, head.find('\n', start) - start);
        std::string text(exported);
        for (const auto& [word, lines] : exported_marks)
            if (words.find(word) != npos) text += lines;
        Mapping mapping = parse_mapping(text, "");
        mapping.marks_all_accesses = !mapping.load.empty();
        return mapping;
    }
    const bool is_rsd = kanata::has_stage(head, "Np") && kanata::has_stage(head, "Pd");
    return parse_mapping(is_rsd ? rsd : "", "");
}

}  // namespace cycleprof::mapped
