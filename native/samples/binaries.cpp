#include "samples/binaries.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "program/libraries.h"
#include "query/names.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

/// No loader moves code by less.
constexpr u64 page_size = 4096;

/// Older versions of perf pad a short one with zeros.
bool is_same_build(std::string_view recorded, std::string_view own) {
    return !own.empty() && recorded.starts_with(own.substr(0, recorded.size())) &&
           recorded.find_first_not_of('0', own.size()) == std::string_view::npos;
}

std::string comparable_name(const std::string& symbol) {
    std::string name = plain_function_name(demangle(symbol.substr(0, symbol.find('@'))));
    name = without_template_arguments(name);
    return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace

Binaries::Binaries(const SampleTables& tables, const ModuleMap& modules)
    : tables_(tables), modules_(modules), sites_(tables.modules.size()) {
    for (u32 site = 0; site < tables.sites.size(); ++site)
        sites_[tables.sites[site].module].push_back(site);
}

std::optional<Address> Binaries::address_of(const Site& site, const ElfFile& elf) {
    const auto if_code = [&](std::optional<Address> address) {
        const Segment* segment = address ? elf.segment_at(*address) : nullptr;
        return segment != nullptr && segment->executable ? address : std::nullopt;
    };
    if (site.offset != Site::unknown) return if_code(elf.code_address(site.offset));
    // With no record of the mapping, the symbol tells.
    const auto [entry, added] = starts_.try_emplace(elf.identity());
    if (added)
        for (const NamedRange& symbol : elf.function_symbols())
            entry->second.emplace(comparable_name(symbol.name), symbol.range.start);
    std::optional<Address> found;
    auto [at, end] = entry->second.equal_range(comparable_name(tables_.text(site.symbol)));
    for (; at != end && site.symbol_offset != Site::unknown; ++at) {
        const Address address = at->second + site.symbol_offset;
        if ((address.value - site.address) % page_size != 0) continue;
        if (found && found != address) return std::nullopt;
        found = address;
    }
    return if_code(found);
}

std::string Binaries::objection(u32 module, const ElfFile& elf) {
    const std::string recorded = tables_.text(tables_.modules[module].build_id);
    if (!recorded.empty()) {
        if (is_same_build(recorded, elf.build_id())) return "";
        return fmt::format("its build ID is {:.12}, and the recording has {:.12}",
                           elf.build_id().empty() ? "missing" : elf.build_id(), recorded);
    }
    u64 named = 0;
    u64 moved = 0;
    for (const u32 id : sites_[module]) {
        const Site& site = tables_.sites[id];
        if (site.symbol_offset == Site::unknown || tables_.text(site.symbol).ends_with("@plt"))
            continue;
        const std::optional<Address> address = address_of(site, elf);
        if (address && elf.is_in_plt(*address)) continue;
        const NamedRange* function = address ? elf.function_at(*address) : nullptr;
        // A label with no size, as in a loader's start-up code, is no function of ours.
        if (address && (function == nullptr || function->range.size == 0)) continue;
        ++named;
        if (function == nullptr || *address - function->range.start != site.symbol_offset) ++moved;
    }
    const bool is_stripped = elf.function_symbols().empty();
    return is_stripped || moved * 4 <= named ? "" : "its functions are not where perf saw them";
}

void Binaries::adopt(u32 module, const Program& program) {
    found_[module] = &program;
    if (tables_.modules[module].build_id.size != 0 || sites_[module].empty()) return;
    const i64 recorded = tables_.run.written_ns;
    if (recorded != 0 && File::open(program.elf().path()).stamp().modified_ns > recorded)
        unchecked_.push_back(program.elf().path().string());
}

void Binaries::give(const Program& program) {
    const ElfFile& elf = program.elf();
    std::error_code ignored;
    const std::string real_name = fs::weakly_canonical(elf.path(), ignored).filename().string();
    // A file at the very path hides those that only have its name.
    enum class Likeness : u8 { none, name, path };
    std::vector<Likeness> likeness(tables_.modules.size());
    bool is_taken = false;
    for (u32 module = 0; module < tables_.modules.size(); ++module) {
        const SampledFile& it = tables_.modules[module];
        if (it.kind != SampledFile::Kind::file) continue;
        const std::string name = tables_.module_name(module);
        if (name == real_name || name == elf.path().filename()) likeness[module] = Likeness::name;
        if (fs::equivalent(tables_.text(it.path), elf.path(), ignored))
            likeness[module] = Likeness::path;
        if (it.build_id.size == 0 || !objection(module, elf).empty()) continue;
        adopt(module, program);
        is_taken = true;
    }
    if (is_taken) return;
    const auto best = std::ranges::max_element(likeness);
    if (best == likeness.end() || *best == Likeness::none) {
        fail("{} is not among the programs and libraries that were sampled: {}.",
             elf.path().string(), sampled_files());
    }
    const auto module = static_cast<u32>(best - likeness.begin());
    if (const std::string reason = objection(module, elf); !reason.empty()) {
        const Path copy = cached_copy(module);
        fail("{} is not the program that ran: {}. Was it rebuilt? Record it again{}.",
             elf.path().string(), reason,
             fs::exists(copy, ignored) ? ", or use perf's copy, " + copy.string() : "");
    }
    adopt(module, program);
}

std::string Binaries::sampled_files() const {
    std::vector<std::string> names;
    for (u32 module = 0; module < tables_.modules.size(); ++module)
        if (tables_.modules[module].kind == SampledFile::Kind::file && !sites_[module].empty())
            names.push_back(tables_.module_name(module));
    return names.empty() ? "there are none" : some_of(names);
}

Path Binaries::cached_copy(u32 module) const {
    const std::string id = tables_.text(tables_.modules[module].build_id);
    const char* home = std::getenv("HOME");
    if (home == nullptr || id.size() < 3) return {};
    return Path(home) / ".debug/.build-id" / id.substr(0, 2) / id.substr(2) / "elf";
}

const Program* Binaries::of(u32 module) {
    if (!found_.contains(module))
        found_[module] =
            tables_.modules[module].kind == SampledFile::Kind::file ? search(module) : nullptr;
    return found_[module];
}

const Program* Binaries::search(u32 module) {
    const std::string recorded = tables_.text(tables_.modules[module].path);
    bool is_changed = false;
    for (const Path& path :
         {in_sysroot(modules_.sysroot(), recorded), Path(recorded), cached_copy(module)}) {
        try {
            if (!file_starts_with(path, "\177ELF")) continue;
            const Program& program = modules_.open(path);
            if (objection(module, program.elf()).empty()) {
                adopt(module, program);
                return &program;
            }
            is_changed = true;
        } catch (const Error&) {
            continue;
        }
    }
    // perf names code that a JIT made after the file that lists its symbols.
    if (!sites_[module].empty() && !recorded.ends_with(".map"))
        (is_changed ? changed_ : missing_).push_back(recorded);
    return nullptr;
}

std::vector<std::string> Binaries::warnings() const {
    std::vector<std::string> sentences;
    const auto add = [&](const std::vector<std::string>& files, std::string_view what) {
        if (!files.empty()) sentences.push_back(fmt::format("{}: {}.", what, some_of(files)));
    };
    add(changed_, "Changed since the recording, so samples there have no lines or variables");
    add(missing_, "Missing or unreadable, so samples there have no lines or variables");
    add(unchecked_,
        "Newer than the recording, which has no build ID to check it by; if it was rebuilt, its "
        "lines are wrong");
    return sentences;
}

}  // namespace cycleprof
