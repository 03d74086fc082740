#include "samples/link.h"

#include <algorithm>
#include <set>

#include "analysis/analyse.h"
#include "analysis/objects/static_objects.h"
#include "base/error.h"
#include "base/text.h"
#include "index/records.h"
#include "index/sections.h"
#include "program/libraries.h"
#include "samples/binaries.h"
#include "samples/instruction_types.h"
#include "samples/skid.h"

namespace cycleprof {
namespace {

/// Marks the PC of a site that has no place in its module's ELF, so that it is none of that ELF's.
constexpr u64 outside_elf = u64{1} << 63;
/// Of the ops that no sample names; see `add_unsampled_lines`.
constexpr size_t most_unsampled_ops = 200'000;

class Linker {
public:
    Linker(const SampleTables& tables, const Path& sysroot, IndexWriter& writer, Progress& progress)
        : tables_(tables),
          writer_(writer),
          progress_(progress),
          modules_(sysroot),
          binaries_(tables, modules_) {}

    void link(const Program* program, std::span<const Program* const> others) {
        if (program != nullptr) binaries_.give(*program);
        for (const Program* other : others) {
            binaries_.give(*other);
            info_.other_identities += other->elf().identity();
        }
        if (program == nullptr && tables_.run.first_program != no_id)
            program = binaries_.of(tables_.run.first_program);
        program != nullptr ? modules_.add({program}, Module::Kind::program)
                           : modules_.add(Module{});
        link_sites();
        find_types();
        add_unsampled_lines();
        link_addresses();
        if (program != nullptr) describe_program(*program, info_);
        write();
    }

private:
    /// Copies of one file share a module, which has the name of the first.
    u32 module_for(u32 file) {
        const auto [entry, added] = module_ids_.try_emplace(file);
        if (!added) return entry->second;
        const Module bare = module_without_elf(tables_, file);
        const Program* program = binaries_.of(file);
        entry->second =
            program == nullptr ? modules_.add(bare) : modules_.add({program}, bare.kind);
        if (u32& first = first_files_.try_emplace(entry->second, file).first->second;
            file <= first) {
            first = file;
            modules_[entry->second].name = bare.name;
        }
        return entry->second;
    }

    /// Nothing if the op is there already.
    std::optional<OpId> new_op(Location pc, u64 shown) {
        if (!op_ids_.try_emplace(pc, ops_.size()).second) return std::nullopt;
        ops_.push_back({.pc = pc.address, .module = static_cast<u16>(pc.module)});
        op_addresses_.push_back(shown);
        return ops_.size() - 1;
    }

    Address loose_address(u32 module, const Site& site) {
        constexpr u64 next_namesake = u64{1} << 56;
        Address pc{(site.offset == Site::unknown ? site.address : site.offset) | outside_elf};
        while (site.offset == Site::unknown && (pc.value + next_namesake) >= outside_elf &&
               loose_symbols_.try_emplace({module, pc}, site.symbol.offset).first->second !=
                   site.symbol.offset)
            pc = pc + next_namesake;
        return pc;
    }

    void link_site(const Site& site) {
        const u32 module = module_for(site.module);
        const LoadedFile file = modules_.file(module);
        const std::optional<Address> in_file =
            file ? binaries_.address_of(site, file.elf()) : std::nullopt;
        const Location pc{module, in_file ? *in_file : loose_address(module, site)};
        if (const auto op = new_op(pc, in_file ? in_file->value : site.address)) {
            ops_[*op].micro_op = 1;
            catalog_.add_op(pc, in_file.has_value());
            if (catalog_.origin(*op).function == no_id)
                name_function(*op, site, in_file && file.elf().is_in_plt(*in_file));
        }
        const OpId op = op_ids_.at(pc);
        if (site.is_within_call == 0) ops_[op].micro_op = 0;
        site_ops_.push_back(op);
        const bool may_have_skidded = in_file && site.is_within_call == 0;
        const Location before{
            module, may_have_skidded ? skid_.culprit_before(file.elf(), pc.address) : pc.address};
        if (new_op(before, before.address.value)) catalog_.add_op(before);
        if (before != pc) ops_[op_ids_.at(before)].micro_op = 0;
        unskidded_ops_.push_back(op_ids_.at(before));
    }

    /// By perf's symbol, where our ELF has none. perf takes the start of the PLT for `_init`.
    void name_function(OpId op, const Site& site, bool is_in_plt) {
        const Address pc = ops_[op].pc;
        if (site.symbol.size == 0 || (is_in_plt && !tables_.text(site.symbol).ends_with("@plt"))) {
            const std::string name = "(no symbol in " + tables_.module_name(site.module) + ")";
            catalog_.name_function(op, ops_[op].module, name, {{0}, ~u64{0}});
            return;
        }
        const u64 offset = site.symbol_offset < (pc.value & ~outside_elf) ? site.symbol_offset : 0;
        catalog_.name_function(op, ops_[op].module, tables_.text(site.symbol),
                               {pc - offset, offset + 1});
    }

    void link_sites() {
        for (const Site& site : tables_.sites) {
            progress_.update("Finding the samples' lines", site_ops_.size(), tables_.sites.size());
            link_site(site);
        }
    }

    void find_types() {
        for (OpId op = 0; op < ops_.size(); ++op) {
            if (ops_[op].micro_op != 0 || catalog_.origin(op).place == no_id) continue;
            const auto [shape, slot] =
                types_.field_at(*modules_.file(ops_[op].module).program, ops_[op].pc);
            if (shape != nullptr) catalog_.add_access_type(op, no_id, *shape, slot);
        }
    }

    /// Adds an op for each row of a sampled function's line table. Two runs then have the same
    /// lines to be matched by, wherever their samples happened to fall.
    void add_unsampled_lines() {
        std::set<std::pair<Location, u64>> functions;
        for (OpId op = 0; op < ops_.size(); ++op) {
            const OpOrigin origin = catalog_.origin(op);
            if (origin.place == no_id) continue;
            const Function& function = catalog_.function(origin.function);
            if (function.size < outside_elf)
                functions.emplace(Location{function.module, function.start}, function.size);
        }
        const size_t most = ops_.size() + most_unsampled_ops;
        for (const auto& [start, size] : functions) {
            if (ops_.size() > most) return;
            progress_.update("Finding the functions' lines", ops_.size(), most);
            const Program& program = *modules_.file(start.module).program;
            for (const Address pc : program.line_starts({start.address, size}))
                if (program.elf().function_at(pc) != nullptr &&
                    new_op({start.module, pc}, pc.value))
                    catalog_.add_op({start.module, pc});
        }
    }

    ObjectId region(const std::string& name, ObjectKind kind = ObjectKind::region) {
        const auto [entry, added] = regions_.try_emplace(name);
        if (added)
            entry->second = catalog_.add_object({.kind = kind, .name = catalog_.intern(name)});
        return entry->second;
    }

    ObjectId region_of(const Area& area) {
        switch (area.kind) {
            case Area::Kind::anonymous: return region("(heap or anonymous memory)");
            case Area::Kind::stack: return region("(stack)");
            case Area::Kind::kernel: return region("(kernel memory)");
            case Area::Kind::file:
                return region("(mapping of " + tables_.module_name(area.file) + ")");
            default: return region("(unknown)", ObjectKind::unknown);
        }
    }

    Found find_static(const Area& area, u64 address) {
        if (area.code_module == no_id) return {};
        const Program* program = binaries_.of(area.code_module);
        const std::optional<Address> code =
            program == nullptr ? std::nullopt : program->elf().code_address(area.code_offset);
        if (!code) return {};
        const Address in_file = *code + (address - area.code_start);
        if (program->elf().segment_at(in_file) == nullptr) return {};
        const u32 module = module_for(area.code_module);
        return statics_.try_emplace(module, module, catalog_, 0).first->second.find(in_file);
    }

    void link_addresses() {
        std::vector<Sample> samples;
        std::vector<ObjectId> regions(tables_.areas.size(), no_id);
        for (size_t block = 0; block < tables_.blocks.size(); ++block) {
            progress_.update("Finding the samples' variables", block, tables_.blocks.size());
            tables_.read(block, samples);
            for (Sample& sample : samples) {
                if (sample.area == no_id) continue;
                const Area& area = tables_.areas[sample.area];
                const Found found = find_static(area, sample.address);
                if (!found && regions[sample.area] == no_id) regions[sample.area] = region_of(area);
                sample.object = found ? found.object : regions[sample.area];
                sample.offset = found ? found.offset : sample.address;
            }
            object_blocks_.push_back(write_objects(samples, writer_));
        }
    }

    void write() {
        TraceInfo trace = describe_samples(tables_);
        for (const std::string& warning : binaries_.warnings()) trace.caveats.push_back(warning);
        if (!info_.debug_problem.empty())
            trace.caveats.push_back(info_.elf_name + " " + info_.debug_problem);
        info_.modules = modules_.all();
        writer_.write(sections::trace, to_text(trace));
        writer_.write(sections::analysis, to_text(info_));
        writer_.write(sections::ops, ops_);
        writer_.write(sections::execution, {});
        writer_.write(sections::timing, {});
        writer_.write(sections::site_ops, site_ops_);
        writer_.write(sections::unskidded_ops, unskidded_ops_);
        writer_.write(sections::op_addresses, op_addresses_);
        writer_.write(sections::sample_objects, object_blocks_);
        catalog_.write(writer_);
    }

    const SampleTables& tables_;
    IndexWriter& writer_;
    Progress& progress_;
    ModuleMap modules_;
    Binaries binaries_;
    CatalogBuilder catalog_{modules_};
    AnalysisInfo info_;
    std::map<u32, u32> module_ids_;   ///< By file of the recording.
    std::map<u32, u32> first_files_;  ///< By module.
    /// One that lies within a call, and so starts no instruction, is not a first micro-op.
    std::vector<StaticOp> ops_;
    std::map<Location, OpId> op_ids_;
    std::map<Location, u32> loose_symbols_;
    std::vector<u64> op_addresses_;
    std::vector<OpId> site_ops_;
    std::vector<OpId> unskidded_ops_;
    SkidCorrector skid_;
    InstructionTypes types_;
    std::map<u32, StaticObjects> statics_;
    std::map<std::string, ObjectId> regions_;
    std::vector<Extent> object_blocks_;
};

}  // namespace

Module module_without_elf(const SampleTables& tables, u32 file) {
    const SampledFile& it = tables.modules[file];
    Module module{.kind = Module::Kind::library,
                  .name = tables.module_name(file),
                  .build_id = tables.text(it.build_id)};
    if (it.kind == SampledFile::Kind::file) module.path = tables.text(it.path);
    if (it.kind == SampledFile::Kind::kernel) module.kind = Module::Kind::kernel;
    if (is_loader(module.name)) module.kind = Module::Kind::loader;
    return module;
}

TraceInfo describe_samples(const SampleTables& tables) {
    TraceInfo trace{.format = "perf",
                    .producer = tables.text(tables.run.producer),
                    .traits = {.is_sampled = true}};
    const std::string caveats = tables.text(tables.run.caveats);
    for (const std::string_view caveat : split(caveats, '\n'))
        if (!caveat.empty()) trace.caveats.emplace_back(caveat);
    return trace;
}

void link_samples(const SampleTables& tables, const Program* program,
                  std::span<const Program* const> others, const Path& sysroot, IndexWriter& writer,
                  Progress& progress) {
    Linker(tables, sysroot, writer, progress).link(program, others);
}

}  // namespace cycleprof
