#include "query/calls/routines.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/names.h"

namespace cycleprof {
namespace {

std::string without_blanks(std::string text) {
    std::erase(text, ' ');
    return text;
}

/// 2 if it is that very name, 1 if the name leaves out scopes or arguments, else 0.
int fit_of(const Index& index, const Routine& routine, std::string_view name) {
    const std::string own = index.text(routine.name);
    const std::string linkage = index.text(routine.linkage_name);
    const std::string plain = plain_function_name(own);
    if (own == name || linkage == name || plain == name) return 2;
    if (answers_to(own, name) || answers_to(plain, name)) return 1;
    if (name.find('(') == std::string_view::npos) return 0;
    const std::string signature = demangle(linkage);
    const std::string wanted = without_blanks(std::string(name));
    const std::string parameters = wanted.substr(wanted.find('('));
    return without_blanks(signature).find(parameters) != std::string::npos &&
                   answers_to(plain, trim(name.substr(0, name.find('('))))
               ? 1
               : 0;
}

std::vector<u32> routines_of_symbol(const Profile& profile, std::string_view name) {
    std::set<Address> starts;
    if (profile.has_program())
        for (const NamedRange& alias : profile.program().elf().function_symbols())
            if (alias.name == name) starts.insert(alias.range.start);
    std::set<u32> found;
    for (const Function& function : profile.index().functions())
        if (starts.contains(function.start) || profile.index().text(function.symbol) == name)
            found.insert(function.routine);
    return {found.begin(), found.end()};
}

/// Splits "FILE:NAME" at its one lone colon.
std::pair<std::string_view, std::string_view> split_file(std::string_view name) {
    for (size_t at = 0; (at = name.find(':', at)) != std::string_view::npos; at += 2)
        if (name.substr(at, 2) != "::") return {name.substr(0, at), name.substr(at + 1)};
    return {"", name};
}

bool is_in_file(const Index& index, const Routine& routine, std::string_view file) {
    if (file.empty() || routine.file == no_id) return file.empty();
    const SourceFile& own = index.files()[routine.file];
    return SourcePath{index.text(own.path), index.text(own.full_path)}.answers_to(file);
}

/// What the instances of a template, and the clones of a function, have in common.
std::tuple<std::string, u32, u32, std::string> identity_of(const Index& index, u32 id) {
    const Routine& routine = index.routines()[id];
    const std::string own = index.text(routine.name);
    const bool may_be_overload = routine.file == no_id && own.find('(') != std::string::npos &&
                                 own.find_first_of("<[") == std::string::npos;
    return {without_template_arguments(plain_function_name(own)), routine.file, routine.line,
            may_be_overload ? own : ""};
}

FunctionChoice choice_of(const Index& index, const std::vector<u32>& routines) {
    return {routines.size() == 1 ? index.text(index.routines()[routines.front()].name)
                                 : std::get<0>(identity_of(index, routines.front())),
            routines};
}

std::set<u32> routines_at(const Index& index, const NamedCode& code, u64 base) {
    std::set<u32> found;
    for (const Function& function : index.functions())
        if (code.starts.contains(function.start - base)) found.insert(function.routine);
    return found;
}

std::string about_indirect(const Index& index, std::string_view name,
                           const std::set<u32>& versions) {
    std::set<std::string> names;
    for (const u32 id : versions) names.insert(index.text(index.routines()[id].name));
    return fmt::format("{} is an indirect function: its symbol only chooses the code that runs. {}",
                       name,
                       names.empty() ? "No such code is known by name in this run."
                                     : fmt::format("Ask for {}.", fmt::join(names, " or ")));
}

[[noreturn]] void fail_as_ambiguous(const Index& index, std::string_view name,
                                    const std::vector<u32>& found) {
    std::set<std::string> choices;
    for (const u32 id : found) {
        const Routine& routine = index.routines()[id];
        const Source source = source_of_routine(index, id);
        const std::string signature = demangle(index.text(routine.linkage_name));
        if (choices.size() == 4) break;
        choices.insert(source.line ? fmt::format("{} at {}", signature,
                                                 short_place(*source.file, *source.line))
                                   : signature);
    }
    fail("{} may be {}. Add its scope or parameters, or write FILE:NAME or FILE:LINE.", name,
         fmt::join(choices, " or "));
}

}  // namespace

std::optional<FunctionChoice> find_function(const Profile& profile, std::string_view name) {
    const Index& index = profile.index();
    if (index.analysis().elf_identity == 0)
        fail(
            "Functions are unknown without the program's ELF file. prof-top loops and insns need "
            "none.");
    return find_function_among(profile, name, std::vector(index.routines().size(), true));
}

std::optional<FunctionChoice> find_function_among(const Profile& profile, std::string_view name,
                                                  const std::vector<bool>& routines) {
    const Index& index = profile.index();
    const auto [file, function] = split_file(name);
    std::vector<u32> found;
    int best = 1;
    for (u32 id = 0; id < index.routines().size(); ++id) {
        if (!routines[id]) continue;
        const Routine& routine = index.routines()[id];
        const int fit = is_in_file(index, routine, file) ? fit_of(index, routine, function) : 0;
        if (fit > best) found.clear();
        if (fit >= best) found.push_back(id);
        best = std::max(best, fit);
    }
    if (found.empty()) found = routines_of_symbol(profile, name);
    std::erase_if(found, [&](u32 id) { return !routines[id]; });
    if (found.empty()) return std::nullopt;
    for (const u32 id : found)
        if (identity_of(index, id) != identity_of(index, found.front()))
            fail_as_ambiguous(index, name, found);
    return choice_of(index, found);
}

std::optional<FunctionChoice> find_function_by_symbol(const Index& index, const NamedCode& code,
                                                      u64 base, std::string_view name) {
    const std::set<u32> found = routines_at(index, code, base);
    if (found.size() == 1) return choice_of(index, {*found.begin()});
    if (code.is_indirect) fail("{}", about_indirect(index, name, found));
    if (code.starts.empty() || !found.empty()) return std::nullopt;
    return FunctionChoice{std::string(name)};
}

std::string caveat_on_function(const Profile& profile, std::string_view name) {
    const NamedCode code =
        profile.has_program() ? profile.program().elf().code_named(name) : NamedCode{};
    if (!code.is_indirect) return "";
    return about_indirect(profile.index(), name, routines_at(profile.index(), code, 0));
}

std::optional<FunctionChoice> function_of_line(const Profile& profile, const SourceLine& line) {
    const Index& index = profile.index();
    std::set<u32> found;
    for (const Place& place : index.places())
        if (place.line == line.line && place.routine != no_id &&
            index.text(index.files()[place.file].full_path) == line.file.full_path)
            found.insert(place.routine);
    if (found.empty()) return std::nullopt;
    // A line may hold a lambda too; the function around it starts no later.
    const u32 outer =
        std::ranges::min(found, {}, [&](u32 id) { return index.routines()[id].line; });
    std::erase_if(found,
                  [&](u32 id) { return identity_of(index, id) != identity_of(index, outer); });
    return choice_of(index, {found.begin(), found.end()});
}

FunctionChoice function_at(const Profile& profile, Address pc) {
    const Index& index = profile.index();
    const NamedRange* symbol = profile.program().elf().function_at(pc);
    if (symbol == nullptr) fail("No function holds {:#x}.", pc.value);
    const auto found = std::ranges::find(index.functions(), symbol->range.start, &Function::start);
    if (found == index.functions().end()) return {demangle(symbol->name)};
    return {index.text(index.routines()[found->routine].name), {found->routine}};
}

std::vector<std::string> function_names(const Profile& profile) {
    std::set<std::string> names;
    for (const Routine& routine : profile.index().routines())
        names.insert(plain_function_name(profile.index().text(routine.name)));
    return {names.begin(), names.end()};
}

Source source_of_routine(const Index& index, u32 routine) {
    if (routine >= index.routines().size()) return {};
    const Routine& found = index.routines()[routine];
    Source source{.function = index.text(found.name)};
    if (found.file == no_id) return source;
    source.file = index.text(index.files()[found.file].path);
    source.line = found.line;
    return source;
}

std::optional<SourceLine> definition_line(const Profile& profile, const FunctionChoice& function) {
    const Index& index = profile.index();
    if (function.routines.empty() || function.routines.front() >= index.routines().size())
        return std::nullopt;
    const Routine& routine = index.routines()[function.routines.front()];
    if (routine.file == no_id) return std::nullopt;
    const SourceFile& file = index.files()[routine.file];
    return SourceLine{{index.text(file.path), index.text(file.full_path)}, routine.line};
}

std::vector<FunctionChoice> all_functions(const Index& index) {
    std::map<decltype(identity_of(index, 0)), std::vector<u32>> instances;
    for (u32 id = 0; id < index.routines().size(); ++id)
        instances[identity_of(index, id)].push_back(id);
    std::vector<FunctionChoice> functions;
    functions.reserve(instances.size());
    for (const auto& [identity, routines] : instances)
        functions.push_back(choice_of(index, routines));
    return functions;
}

}  // namespace cycleprof
