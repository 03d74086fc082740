#include "query/calls/routines.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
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
    // "f(int)@plt" has the plain name of the function that it leads to.
    if (own.ends_with("@plt") && !name.ends_with("@plt")) return 0;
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

/// Of the functions that are compiled for a symbol of this name, or that start in `code`.
std::set<u32> routines_at(const Index& index, u32 module, const NamedCode& code,
                          std::string_view symbol = "") {
    std::set<u32> found;
    for (const Function& function : index.functions())
        if (function.module == module &&
            (code.starts.contains(function.start) ||
             (!symbol.empty() && index.text(function.symbol) == symbol)))
            found.insert(function.routine);
    return found;
}

/// For each routine, whether it has code in one of the modules.
std::vector<bool> routines_in(const Index& index, std::span<const u32> modules) {
    std::vector<bool> is_wanted(index.modules().size());
    for (const u32 module : modules) is_wanted[module] = true;
    std::vector<bool> marks(index.routines().size());
    for (OpId op = 0; op < index.ops().size(); ++op) {
        if (!is_wanted[index.ops()[op].module]) continue;
        const OpOrigin origin = index.op_origins()[op];
        if (origin.function != no_id) marks[index.functions()[origin.function].routine] = true;
        for (u32 place = origin.place; place != no_id; place = index.places()[place].caller)
            if (index.places()[place].routine != no_id) marks[index.places()[place].routine] = true;
    }
    return marks;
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

std::optional<FunctionChoice> only_function(const Index& index, std::string_view name,
                                            const std::vector<u32>& found) {
    if (found.empty()) return std::nullopt;
    for (const u32 id : found)
        if (identity_of(index, id) != identity_of(index, found.front()))
            fail_as_ambiguous(index, name, found);
    return choice_of(index, found);
}

std::optional<FunctionChoice> find_by_name(const Index& index, std::string_view name,
                                           std::span<const u32> modules) {
    const std::vector<bool> routines = routines_in(index, modules);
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
    return only_function(index, name, found);
}

/// The functions that choose the code of an indirect one and that ran.
std::set<u32> resolvers_of(const Profile& profile, u32 module, std::string_view name) {
    const LoadedFile file = profile.modules().file(module);
    NamedCode code;
    if (!file) return {};
    for (const NamedRange& symbol : file.elf().function_symbols())
        if (symbol.name == name && file.elf().is_resolver(symbol.range.start))
            code.starts.insert(file.in_process(symbol.range.start));
    return routines_at(profile.index(), module, code);
}

/// In a library the symbol comes first: `malloc` has another name in the source, and `memcpy` may
/// have inlined namesakes. In the user's own code, such namesakes make the name ambiguous.
std::optional<FunctionChoice> find_in(const Profile& profile, std::string_view name,
                                      std::span<const u32> modules) {
    const Index& index = profile.index();
    std::set<u32> by_symbol;
    bool has_symbol = false;
    for (const u32 module : modules) {
        const bool is_program = index.modules()[module].kind == Module::Kind::program;
        const NamedCode code = profile.modules().code_named(module, name);
        has_symbol |= !code.starts.empty();
        // A static program's resolver has the name, and `caveat_on_function` warns of that.
        if (is_program && code.is_indirect && !resolvers_of(profile, module, name).empty()) {
            by_symbol.merge(resolvers_of(profile, module, name));
            continue;
        }
        std::set<u32> found = routines_at(index, module, code, code.is_indirect ? "" : name);
        if (found.size() == 1 && (!is_program || code.is_indirect))
            return choice_of(index, {*found.begin()});
        if (code.is_indirect) fail("{}", about_indirect(index, name, found));
        by_symbol.merge(found);
    }
    if (auto named = find_by_name(index, name, modules)) return named;
    if (auto aliased = only_function(index, name, {by_symbol.begin(), by_symbol.end()}))
        return aliased;
    return has_symbol ? std::optional(FunctionChoice{demangle(std::string(name))}) : std::nullopt;
}

std::vector<u32> modules_where(const Index& index,
                               const std::function<bool(const Module&)>& counts) {
    std::vector<u32> found;
    for (u32 id = 0; id < index.modules().size(); ++id)
        if (counts(index.modules()[id])) found.push_back(id);
    return found;
}

}  // namespace

std::optional<FunctionChoice> find_function(const Profile& profile, std::string_view name) {
    const Index& index = profile.index();
    if (index.analysis().elf_identity == 0 && index.functions().empty())
        fail(
            "Functions are unknown without the program's ELF file. prof-top loops and insns need "
            "none.");
    for (const Module& module : index.modules())
        if (name.starts_with(module.name + ":") && !name.starts_with(module.name + "::"))
            return find_in(
                profile, name.substr(module.name.size() + 1),
                modules_where(index, [&](const Module& it) { return it.name == module.name; }));
    // Rust's `main` symbol only starts the runtime, which calls the crate's own.
    for (u32 id = 0; name == "main" && id < index.routines().size(); ++id)
        if (const Routine& it = index.routines()[id];
            it.file != no_id && index.files()[it.file].is_system_header == 0 &&
            index.text(index.files()[it.file].path).ends_with(".rs") &&
            index.text(it.name).ends_with("::main"))
            return choice_of(index, {id});
    using enum Module::Kind;
    for (const Module::Kind kind : {program, library, loader, kernel, unknown})
        if (auto found = find_in(profile, name, modules_where(index, [&](const Module& it) {
                                     return it.kind == kind;
                                 })))
            return found;
    return std::nullopt;
}

std::string caveat_on_function(const Profile& profile, std::string_view name) {
    if (resolvers_of(profile, main_module, name).empty()) return "";
    return about_indirect(
        profile.index(), name,
        routines_at(profile.index(), main_module, profile.modules().code_named(main_module, name)));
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

FunctionChoice function_at(const Profile& profile, Location pc) {
    const Index& index = profile.index();
    const auto choice = [&](const Function& it) {
        return FunctionChoice{index.text(index.routines()[it.routine].name), {it.routine}};
    };
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (const u32 function = index.op_origins()[op].function;
            function != no_id && Location{index.ops()[op].module, index.ops()[op].pc} == pc)
            return choice(index.functions()[function]);
    const LoadedFile file = profile.modules().file(pc.module);
    const NamedRange* symbol = file ? file.elf().function_at(file.in_file(pc.address)) : nullptr;
    if (symbol == nullptr) fail("No function holds {:#x}.", pc.address.value);
    for (const Function& function : index.functions())
        if (function.module == pc.module && function.start == file.in_process(symbol->range.start))
            return choice(function);
    return {demangle(symbol->name)};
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
