#include "samples/query/lookup.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "query/line.h"

namespace cycleprof {
namespace {

/// For each routine, whether it has code in an image that `counts`.
std::vector<bool> routines_in(const SampledRun& run, const std::function<bool(u32)>& counts) {
    const Index& index = run.index();
    std::vector<bool> images(run.image_count());
    for (u32 image = 0; image < images.size(); ++image) images[image] = counts(image);
    std::vector<bool> marks(index.routines().size());
    for (OpId op = 0; op < index.ops().size(); ++op) {
        if (!images[run.image_of_op(op)]) continue;
        const OpOrigin origin = index.op_origins()[op];
        marks[index.functions()[origin.function].routine] = true;
        for (u32 place = origin.place; place != no_id; place = index.places()[place].caller)
            if (index.places()[place].routine != no_id) marks[index.places()[place].routine] = true;
    }
    return marks;
}

/// By symbol first: `malloc` has another name in the source, and `memcpy` may have inlined
/// namesakes.
std::optional<FunctionChoice> find_in(const SampledRun& run, std::string_view name,
                                      const std::function<bool(u32)>& counts) {
    std::optional<FunctionChoice> fallback;
    for (u32 image = 0; image < run.image_count(); ++image) {
        const Program* program = counts(image) ? run.program_of(image) : nullptr;
        if (program == nullptr) continue;
        const NamedCode code = program->elf().code_named(name);
        auto found = find_function_by_symbol(run.index(), code, image_base(image), name);
        // In the user's own code, inlined namesakes make the name ambiguous.
        const bool is_sure = image != 0 || code.is_indirect;
        if (found && !found->routines.empty() && is_sure) return found;
        if (found) fallback = found;
    }
    const auto named = find_function_among(run.profile(), name, routines_in(run, counts));
    return named ? named : fallback;
}

/// It has private namesakes of the C library's functions.
bool is_loader(std::string_view module) {
    return (module.starts_with("ld-") || module.starts_with("ld.") ||
            module.starts_with("ld64.")) &&
           module.find(".so") != std::string_view::npos;
}

}  // namespace

std::optional<FunctionChoice> find_sampled_function(const SampledRun& run, std::string_view name) {
    for (u32 image = 0; image < run.image_count(); ++image) {
        const std::string module = run.image_name(image);
        if (name.starts_with(module + ":") && !name.starts_with(module + "::"))
            return find_in(run, name.substr(module.size() + 1),
                           [&](u32 other) { return run.image_name(other) == module; });
    }
    enum Rank : u8 { own, library, loader, kernel };
    const auto rank_of = [&](u32 image) {
        if (image == 0) return own;
        if (run.is_kernel(image)) return kernel;
        return is_loader(run.image_name(image)) ? loader : library;
    };
    for (const Rank rank : {own, library, loader, kernel})
        if (auto found = find_in(run, name, [&](u32 image) { return rank_of(image) == rank; }))
            return found;
    return std::nullopt;
}

Address find_sampled_pc(const SampledRun& run, std::string_view module, Address shown) {
    if (run.profile().has_program() && (module.empty() || module == run.image_name(0)) &&
        run.profile().program().elf().segment_at(shown) != nullptr)
        return shown;
    std::set<Address> found;
    for (OpId op = 0; op < run.index().ops().size(); ++op)
        if (run.shown_address(op) == shown &&
            (module.empty() || run.image_name(run.image_of_op(op)) == module))
            found.insert(run.index().ops()[op].pc);
    if (found.empty()) fail("No sample is at {:#x}. prof-top insns lists them.", shown.value);
    if (image_of(*found.begin()) != image_of(*found.rbegin()) && module.empty()) {
        fail("{0:#x} may be {1}+{0:#x} or {2}+{0:#x}. Name one of them.", shown.value,
             run.image_name(image_of(*found.begin())), run.image_name(image_of(*found.rbegin())));
    }
    return *found.begin();
}

Profile profile_with_file(const SampledRun& run, std::string_view file) {
    const Index& index = run.index();
    const Program* own = run.program_of(0);
    if (own != nullptr && !own->find_files(file, std::nullopt).empty()) return {index, own};
    std::vector<bool> answers;
    for (const SourceFile& it : index.files())
        answers.push_back(
            SourcePath{index.text(it.path), index.text(it.full_path)}.answers_to(file));
    for (OpId op = 0; op < index.ops().size(); ++op)
        for (u32 id = index.op_origins()[op].place; id != no_id; id = index.places()[id].caller)
            if (answers[index.places()[id].file] && run.program_of(run.image_of_op(op)) != nullptr)
                return {index, run.program_of(run.image_of_op(op))};
    return {index, own};
}

SourceLine sampled_line_at(const SampledRun& run, Address pc) {
    const Program* program = run.program_of(image_of(pc));
    if (program == nullptr) fail("That code's file is not at hand, so it has no lines.");
    return line_at({run.index(), program}, pc - image_base(image_of(pc)));
}

FunctionChoice sampled_function_at(const SampledRun& run, Address pc) {
    const Index& index = run.index();
    const auto op = std::ranges::find(index.ops(), pc, &StaticOp::pc);
    if (op == index.ops().end()) return function_at(run.profile(), pc);
    const OpOrigin origin = index.op_origins()[static_cast<size_t>(op - index.ops().begin())];
    const u32 routine = index.functions()[origin.function].routine;
    return {index.text(index.routines()[routine].name), {routine}};
}

}  // namespace cycleprof
