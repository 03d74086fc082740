#include "query/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "program/locals.h"
#include "query/line.h"
#include "query/names.h"

namespace cycleprof {
namespace {

bool is_foreign(const Index& index, const Object& object) {
    const std::vector<ThreadInfo>& threads = index.trace().threads;
    for (size_t at = 0; at < threads.size(); ++at) {
        const ThreadAnalysis& thread = index.analysis().threads[at];
        if (threads[at].address_space == object.address_space && thread.program != no_id &&
            !thread.runs_main_program())
            return true;
    }
    return !index.is_own(object.module);
}

/// The files of the user's program and of its process's other modules.
std::vector<LoadedFile> own_files(const Profile& profile) {
    std::vector<LoadedFile> files{{&profile.program(), profile.modules()[main_module].bias}};
    for (u32 id = main_module + 1; id < profile.modules().size(); ++id)
        if (profile.index().is_own(id) && profile.modules().file(id))
            files.push_back(profile.modules().file(id));
    return files;
}

std::optional<std::string> element_type(const Profile& profile, ObjectId id) {
    const Layout* layout = profile.layout_of(id);
    return layout != nullptr && layout->dimensions.size() <= 1 ? std::optional(layout->type)
                                                               : std::nullopt;
}

}  // namespace

TargetMatcher::TargetMatcher(const Profile& profile, const Target& target)
    : typed_(target.typed), range_(target.range), block_(target.block), wanted_(target.objects) {
    const Index& index = profile.index();
    std::ranges::sort(wanted_);
    if (!wanted_.empty() && wanted_.back() >= index.objects().size() + profile.user_ranges().size())
        fail("There is no object {}.", wanted_.back());
    for (const ThreadAnalysis& thread : index.analysis().threads)
        means_something_.push_back(!target.is_static || thread.runs_main_program() ? 1 : 0);
    if (target.objects.empty() && !target.range) fail("There is nothing to report on.");
    require(index.analysis().tells.addresses, "addresses, so accesses cannot be tied to variables");
}

std::pair<AddressRange, Address> TargetMatcher::typed_part_of(const Event& event) const {
    const auto found =
        std::ranges::lower_bound(typed_, Target::Typed{event.record.op, event.outcome.object, 0});
    if (found == typed_.end() || found->op != event.record.op ||
        found->object != event.outcome.object || !event.record.is(Record::has_address))
        return {};
    return {{{found->offset}, event.op.access_size}, event.record.address};
}

std::vector<Candidate> find_objects(const Profile& profile, std::string_view name) {
    const Index& index = profile.index();
    auto id = static_cast<ObjectId>(index.objects().size());
    for (const UserRange& range : profile.user_ranges()) {
        if (range.name == name)
            return {{id, profile.name_of(id), range.name, range.range.start, range.range.size,
                     element_type(profile, id)}};
        ++id;
    }
    std::vector<Candidate> found;
    for (id = 0; id < index.objects().size(); ++id) {
        const Object& object = index.objects()[id];
        const bool is_heap = object.kind == ObjectKind::heap;
        // A wrapper's own site has handed all its blocks on.
        if (is_heap && object.blocks == 0) continue;
        const std::string own = index.text(object.name);
        std::string_view wanted = name;
        if (object.module < index.modules().size()) {
            const std::string prefix = index.modules()[object.module].name + ":";
            if (name.starts_with(prefix) && !name.starts_with(prefix + ":"))
                wanted.remove_prefix(prefix.size());
        }
        // The name of a section stands for all the parts that it is split into.
        const bool is_part = name.ends_with(')') &&
                             own.starts_with(std::string(name.substr(0, name.size() - 1)) + ": ");
        if (own == name || own == wanted || is_part ||
            answers_to(is_heap ? index.text(object.function) + "::" + own : own, wanted))
            found.push_back(
                {id, profile.name_of(id), index.text(object.variable), object.address, object.size,
                 element_type(profile, id),
                 object.blocks == 1 ? std::optional(object.last_block.value) : std::nullopt,
                 is_foreign(index, object)});
    }
    return found;
}

std::vector<std::string> object_names(const Profile& profile) {
    std::vector<std::string> names;
    for (const UserRange& range : profile.user_ranges()) names.push_back(range.name);
    for (const Object& object : profile.index().objects())
        if (object.kind == ObjectKind::stack || object.blocks != 0)
            names.push_back(profile.index().text(object.name));
    return names;
}

std::vector<std::string> namesake_files(const Profile& profile) {
    std::set<std::string> seen;
    std::vector<std::string> shared;
    for (const SourceFile& file : profile.index().files()) {
        const std::string name = Path(profile.index().text(file.path)).filename().string();
        if (!seen.insert(name).second) shared.push_back(name);
    }
    return shared;
}

std::string full_path_of(const Index& index, std::string_view file) {
    // In a result, the bytes of a path that are not UTF-8 have been replaced.
    const auto ascii = [](std::string text) {
        std::erase_if(text, [](char byte) { return static_cast<u8>(byte) > 127; });
        return text;
    };
    const bool is_lossy = file.find("\xef\xbf\xbd") != std::string_view::npos;
    std::set<std::string> exact;
    std::set<std::string> found;
    for (const SourceFile& it : index.files()) {
        const SourcePath path{index.text(it.path), index.text(it.full_path)};
        if (path.path == file) exact.insert(path.full_path);
        if (is_lossy ? ascii(path.path) == ascii(std::string(file)) : path.answers_to(file))
            found.insert(path.full_path);
    }
    if (!exact.empty()) found = exact;
    return found.size() == 1 ? *found.begin() : "";
}

std::vector<ObjectId> find_sites(const Profile& profile, const SourceLine& line) {
    const Index& index = profile.index();
    std::vector<ObjectId> found;
    constexpr size_t most_listed = 4;
    std::set<std::string> elsewhere;
    for (ObjectId id = 0; id < index.objects().size(); ++id) {
        const Object& object = index.objects()[id];
        if (object.kind != ObjectKind::heap || object.blocks == 0 || object.site == no_id) continue;
        if (copy_of_line(index, line, object.site) != no_id ||
            copy_of_line(index, line, object.inner_site) != no_id) {
            found.push_back(id);
        } else if (elsewhere.size() <= most_listed) {
            const Source site = profile.source_of_place(object.site);
            elsewhere.insert(short_place(site.file.value_or(""), site.line.value_or(0)));
        }
    }
    if (!found.empty()) return found;
    fail("{}:{} allocates no heap block in this trace. {}",
         Path(line.file.path).filename().string(), line.line,
         elsewhere.empty()
             ? "No line does; for an allocator of your own, see help set prof allocators."
             : fmt::format("Lines that do: {}{}.", fmt::join(elsewhere, ", "),
                           elsewhere.size() > most_listed ? "; prof-top vars lists all" : ""));
}

std::optional<AddressRange> find_symbol(const Profile& profile, std::string_view name) {
    for (const LoadedFile file : own_files(profile))
        for (const NamedRange& symbol : file.elf().data_symbols())
            if (symbol.name == name || demangle(symbol.name) == name)
                return file.in_process(symbol.range);
    return std::nullopt;
}

std::optional<NamedRange> symbol_at(const Profile& profile, Address address) {
    for (const LoadedFile file : own_files(profile))
        if (const NamedRange* symbol = range_at(file.elf().data_symbols(), file.in_file(address)))
            return NamedRange{demangle(symbol->name), file.in_process(symbol->range)};
    return std::nullopt;
}

std::optional<std::string> explain_local(const Profile& profile, std::string_view name) {
    const size_t scope_end = name.rfind("::");
    const std::string_view variable =
        scope_end == std::string_view::npos ? name : name.substr(scope_end + 2);
    std::set<std::string> functions;
    Home home = Home::optimised_out;
    for (const Function& function : profile.index().functions()) {
        const LoadedFile file = profile.modules()[function.module].is_system
                                    ? LoadedFile{}
                                    : profile.modules().file(function.module);
        if (!file) continue;
        for (const LocalVariable& local :
             find_locals(*file.program, file.in_file(function.start), variable)) {
            if (!answers_to(fmt::format("{}::{}", local.function, variable), name)) continue;
            if (functions.size() < 3) functions.insert(local.function);
            home = std::max(home, local.home);
        }
    }
    if (functions.empty()) return std::nullopt;
    const char* reason =
        home == Home::optimised_out ? "is optimised out: the debug information gives it no place, "
                                      "so no access can be tied to it"
        : home == Home::registers   ? "lives only in registers, so it has no memory accesses"
                                    : "has a place on the stack, but no access in the trace "
                                      "can be tied to it";
    return fmt::format("{} (in {}) {}. prof-line shows the cost of the lines that use it.",
                       variable, fmt::join(functions, ", "), reason);
}

}  // namespace cycleprof
