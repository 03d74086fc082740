#include "analysis/modules/place_modules.h"

#include <algorithm>

#include "analysis/modules/infer_bias.h"
#include "analysis/program_check.h"
#include "base/error.h"
#include "program/libraries.h"

namespace cycleprof {
namespace {

/// A process's map shows the page that a file starts in, and not its first byte.
u64 bias_for(const ElfFile& elf, Address address) {
    constexpr u64 page = 4096;
    const u64 start = elf.extent().start.value;
    return address.value - (address.value % page == 0 ? start / page * page : start);
}

class Placer {
public:
    Placer(const Records& records, const Path& sysroot, Progress& progress)
        : records_(records),
          progress_(progress),
          layout_{ModuleMap(sysroot)},
          pcs_(records.trace().threads.size()) {
        for (const StaticOp& op : records.ops()) pcs_[op.module].push_back(op.pc);
        const std::vector<ThreadInfo>& threads = records.trace().threads;
        for (size_t space = 0; space < threads.size(); ++space)
            if (threads[space].code_space == space || !pcs_[space].empty())
                layout_.processes.push_back(
                    {threads[space].address_space, {static_cast<u16>(space)}});
    }

    /// Tries where the user or the file says that it is, and then where the trace suggests.
    void place(const GivenFile& given, bool is_main) {
        const ElfFile& elf = given.program->elf();
        const bool may_move =
            elf.is_movable() && !given.address && !records_.trace().traits.is_static();
        const LoadedFile stated{given.program, given.address ? bias_for(elf, *given.address) : 0};
        std::vector<Placement> placements;
        for (const ProcessModules& process : layout_.processes)
            if (!pcs_[process.code_spaces.front()].empty())
                placements.push_back({process.code_spaces, stated});
        check(placements);
        if (may_move) move_where_they_fit(placements);

        bool has_matched = false;
        for (const Placement& placement : placements) {
            if (!placement.mismatch.empty()) continue;
            has_matched = true;
            adopt(process_of(placement), placement.file, is_main || is_program(elf));
        }
        if (has_matched || given.is_optional) return;
        const std::string& reason = placements.front().mismatch;
        if (given.address) {
            fail(
                "{} at {:#x} does not match the trace: {}. Is that the file that ran, and where "
                "its first mapping was?{}",
                elf.path().string(), given.address->value, reason,
                elf.is_movable() ? " With no @ADDRESS, cycleprof looks for its place." : "");
        }
        if (!is_main && reason == no_code_there) {
            fail(
                "{} does not match the trace: {}. If it ran, say where it was loaded: "
                "FILE@ADDRESS.",
                elf.path().string(), reason);
        }
        refuse_file(
            elf,
            reason + (records_.trace().skipped.empty()
                          ? ""
                          : ". Or the trace is at fault: it has lines that could not be read"));
    }

    /// Threads that share their memory and their program are one process. So is one that shares it
    /// and ran only in libraries.
    void join_threads() {
        std::vector<ProcessModules> all = std::exchange(layout_.processes, {});
        std::ranges::stable_partition(all,
                                      [](const ProcessModules& it) { return it.program != no_id; });
        for (const ProcessModules& part : all) {
            const auto whole =
                std::ranges::find_if(layout_.processes, [&](const ProcessModules& it) {
                    if (it.address_space != part.address_space || it.program == no_id) return false;
                    const LoadedFile program = layout_.modules.file(it.program);
                    return part.program != no_id ? part.program == it.program
                                                 : !program.elf().interpreter().empty() &&
                                                       !runs_within(part, program.extent());
                });
            if (whole == layout_.processes.end()) {
                layout_.processes.push_back(part);
                continue;
            }
            whole->code_spaces.push_back(part.code_spaces.front());
            for (const u32 module : part.modules)
                if (std::ranges::count(whole->modules, module) == 0)
                    whole->modules.push_back(module);
        }
    }

    void place_libraries(std::span<const Program* const> given) {
        for (ProcessModules& process : layout_.processes) {
            if (process.program == no_id) continue;
            const Program& program = *layout_.modules.file(process.program).program;
            std::vector<NeededLibrary> needed;
            if (!program.elf().interpreter().empty() && !records_.trace().traits.is_static())
                needed = find_libraries(program, given, layout_.modules);
            place_libraries(process, needed);
            order_as_loaded(process, needed);
        }
    }

    ModuleLayout finish() {
        std::vector<u32> by_space(pcs_.size());
        for (u32 id = 0; id < layout_.processes.size(); ++id)
            for (const u16 space : layout_.processes[id].code_spaces) by_space[space] = id;
        for (const ThreadInfo& thread : records_.trace().threads)
            layout_.process_of_thread.push_back(by_space[thread.code_space]);
        return std::move(layout_);
    }

private:
    ProcessModules& process_of(const Placement& placement) {
        return *std::ranges::find(layout_.processes, placement.code_spaces,
                                  &ProcessModules::code_spaces);
    }

    [[nodiscard]] bool runs_within(const ProcessModules& process, AddressRange range) const {
        return std::ranges::any_of(process.code_spaces, [&](u16 space) {
            return std::ranges::any_of(pcs_[space], [&](Address pc) { return range.contains(pc); });
        });
    }

    [[nodiscard]] bool has_room(const ProcessModules& process, LoadedFile file) const {
        return std::ranges::none_of(process.modules, [&](u32 id) {
            return layout_.modules[id].extent.overlaps(file.extent());
        });
    }

    [[nodiscard]] u32 module_of(const ProcessModules& process, const Program* program) const {
        for (const u32 id : process.modules)
            if (program != nullptr && layout_.modules[id].identity == program->elf().identity())
                return id;
        return no_id;
    }

    void adopt(ProcessModules& process, LoadedFile file, bool may_be_its_program) {
        if (!has_room(process, file)) return;
        const bool is_its_program = may_be_its_program && process.program == no_id;
        const Module::Kind kind =
            is_its_program                                     ? Module::Kind::program
            : is_kernel_at(file.elf(), file.extent().start)    ? Module::Kind::kernel
            : is_loader(file.elf().path().filename().string()) ? Module::Kind::loader
                                                               : Module::Kind::library;
        process.modules.push_back(layout_.modules.add(file, kind));
        if (is_its_program) process.program = process.modules.back();
    }

    /// What the process ran outside the modules that it has so far.
    std::vector<Succession> unclaimed(const ProcessModules& process) {
        if (successions_.empty()) successions_ = find_successions(records_, progress_);
        std::vector<Succession> seen;
        for (const u16 space : process.code_spaces)
            for (const Succession it : successions_[space])
                if (layout_.modules.find(it.pc, process.modules) == no_id) seen.push_back(it);
        std::ranges::sort(seen);
        seen.erase(std::ranges::unique(seen).begin(), seen.end());
        return seen;
    }

    /// A kernel patches its own code as it starts, so it need only mostly agree with its file.
    void check(std::span<Placement> placements) {
        check_placements(records_, placements, progress_);
        for (Placement& it : placements)
            if (!it.mismatch.empty() && !records_.trace().traits.is_static() &&
                is_kernel_at(it.file.elf(), it.file.extent().start) &&
                fit_of(it.file, unclaimed(process_of(it))))
                it.mismatch.clear();
    }

    void move_where_they_fit(std::vector<Placement>& placements) {
        std::vector<Placement> moved;
        for (const Placement& placement : placements) {
            if (placement.mismatch.empty()) continue;
            const ProcessModules& process = process_of(placement);
            for (const Fit fit : find_fits(*placement.file.program, unclaimed(process))) {
                const LoadedFile file{placement.file.program, fit.bias};
                if (!has_room(process, file)) continue;
                if (file != placement.file) moved.push_back({placement.code_spaces, file});
                break;
            }
        }
        check(moved);
        for (const Placement& placement : moved)
            *std::ranges::find(placements, placement.code_spaces, &Placement::code_spaces) =
                placement;
    }

    /// Where a library has run only its start-up code, which all have alike, it may fit another's
    /// place. So the better fits choose first.
    std::vector<Placement> fit_libraries(const ProcessModules& process,
                                         std::span<const NeededLibrary> needed) {
        std::vector<Succession> seen = unclaimed(process);
        std::vector<std::pair<u64, LoadedFile>> choices;
        for (const NeededLibrary& library : needed) {
            if (library.file == nullptr || module_of(process, library.file) != no_id) continue;
            progress_.update("Finding libraries", static_cast<u64>(&library - needed.data()),
                             needed.size());
            for (const Fit fit : find_fits(*library.file, seen)) {
                const LoadedFile file{library.file, fit.bias};
                choices.emplace_back(fit.jumps, file);
                if (fit.is_certain())
                    std::erase_if(seen,
                                  [&](Succession it) { return file.extent().contains(it.pc); });
            }
        }
        std::ranges::stable_sort(choices, std::greater{}, [](const auto& it) { return it.first; });
        std::vector<Placement> placements;
        for (const auto& choice : choices) {
            const LoadedFile file = choice.second;
            const auto clashes = [&](const Placement& it) {
                return it.file.program == file.program || it.file.extent().overlaps(file.extent());
            };
            if (has_room(process, file) && std::ranges::none_of(placements, clashes))
                placements.push_back({process.code_spaces, file});
        }
        return placements;
    }

    void place_libraries(ProcessModules& process, std::span<const NeededLibrary> needed) {
        if (needed.empty()) return;
        std::vector<Placement> placements = fit_libraries(process, needed);
        check(placements);
        for (const NeededLibrary& library : needed) {
            if (module_of(process, library.file) != no_id) continue;
            const auto found = std::ranges::find(
                placements, library.file, [](const Placement& it) { return it.file.program; });
            if (library.file == nullptr) {
                note_problem(not_found(library));
            } else if (const std::string path = library.file->elf().path();
                       found == placements.end()) {
                note_problem(fmt::format("no code in the trace matches {}", path));
            } else if (!found->mismatch.empty()) {
                note_problem(
                    fmt::format("{} is not the build that ran: {}", path, found->mismatch));
            } else {
                adopt(process, found->file, false);
            }
        }
    }

    void note_problem(const std::string& problem) {
        if (std::ranges::count(layout_.problems, problem) == 0) layout_.problems.push_back(problem);
    }

    void order_as_loaded(ProcessModules& process, std::span<const NeededLibrary> needed) {
        std::vector<u32> ordered{process.program};
        process.in_load_order = 1;
        bool has_gap = false;
        for (const NeededLibrary& library : needed) {
            const u32 id = module_of(process, library.file);
            has_gap |= id == no_id;
            if (id == no_id || std::ranges::count(ordered, id) != 0) continue;
            ordered.push_back(id);
            process.in_load_order += has_gap ? 0 : 1;
            if (library.is_loader) process.loader = id;
        }
        for (const u32 id : process.modules)
            if (std::ranges::count(ordered, id) == 0) ordered.push_back(id);
        process.modules = ordered;
    }

    const Records& records_;
    Progress& progress_;
    ModuleLayout layout_;
    std::vector<std::vector<Address>> pcs_;             ///< By code space.
    std::vector<std::vector<Succession>> successions_;  ///< Likewise; empty until they are needed.
};

}  // namespace

ModuleLayout place_modules(const Records& records, std::span<const GivenFile> given,
                           const Path& sysroot, std::string_view simulated_isa,
                           Progress& progress) {
    Placer placer(records, sysroot, progress);
    std::vector<const Program*> programs;
    for (const GivenFile& file : given) {
        const ElfFile& elf = file.program->elf();
        if (file.is_optional && elf.isa() != given.front().program->elf().isa()) continue;
        require_same_isa(records, elf, simulated_isa);
        placer.place(file, programs.empty());
        programs.push_back(file.program);
    }
    placer.join_threads();
    placer.place_libraries(programs);
    return placer.finish();
}

}  // namespace cycleprof
