#include "readers/mapped/mapping.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "input/wrong_form.h"
#include "readers/cursor.h"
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
    if (entry.value.empty()) fail("expected KEY = VALUE");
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

Mapping parse_mapping(std::string_view text, const std::string& name) {
    Mapping mapping{.core = "an unknown core"};
    const Ini ini(text);
    for (const std::string& section : ini.sections()) {
        for (const Ini::Entry& entry : ini.entries(section)) {
            try {
                add_entry(entry, mapping);
            } catch (const Error& error) {
                fail("{}:{}: {}.", name, entry.line, error.what());
            }
        }
    }
    mapping.is_guessed = mapping.pc.empty();
    if (!mapping.is_guessed) return mapping;
    // Fewer digits might be a count, or a word such as "fadd".
    mapping.pc = {Pattern("^[*]{}", 4), Pattern("^{}:", 4), Pattern("^{} ", 5), Pattern("PC {}", 4),
                  Pattern("0x{}:", 4)};
    return mapping;
}

}  // namespace

Pattern::Pattern(std::string_view text, size_t least_digits)
    : is_anchored_(text.starts_with('^')), least_digits_(least_digits) {
    for (const std::string_view piece : split(text.substr(is_anchored_ ? 1 : 0), '*'))
        pieces_.emplace_back(piece);
}

bool Pattern::matches_at(std::string_view piece, std::string_view text, size_t at,
                         Match& match) const {
    LineCursor cursor(text.substr(at));
    const size_t hole = piece.find("{}");
    if (!cursor.take(piece.substr(0, hole))) return false;
    if (hole != npos) {
        cursor.skip_blanks();
        cursor.take("0x");
        const size_t before = cursor.rest().size();
        cursor.number<16>(match.number);
        const size_t digits = before - cursor.rest().size();
        const std::string_view after = piece.substr(hole + 2);
        // A label that is only the PC has lost the blank that would end it.
        if (digits < least_digits_ || digits > 16 ||
            !(cursor.take(after) || (after == " " && cursor.at_end())))
            return false;
    }
    match.end = text.size() - cursor.rest().size();
    return true;
}

std::optional<Pattern::Match> Pattern::find(std::string_view text, size_t from) const {
    if (is_anchored_ && from != 0) return std::nullopt;
    Match match{.end = from};
    for (const std::string_view piece : pieces_) {
        const bool is_fixed = is_anchored_ && piece.data() == pieces_.front().data();
        const std::string_view lead = piece.substr(0, piece.find("{}"));
        size_t at = is_fixed ? 0 : text.find(lead, match.end);
        while (at != npos && !matches_at(piece, text, at, match))
            at = is_fixed ? npos : text.find(lead, at + 1);
        if (at == npos) return std::nullopt;
    }
    return match;
}

Mapping read_mapping(const Path& path) {
    const std::string text = read_small_file(path);
    if (const std::string_view form = wrong_form(text); !form.empty())
        fail("{} {}.", path.string(), form);
    Mapping mapping = parse_mapping(text, path.string());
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
    const bool is_rsd = head.find("\t0\tNp") != npos && head.find("\t0\tPd") != npos;
    return parse_mapping(is_rsd ? rsd : "", "");
}

}  // namespace cycleprof::mapped
