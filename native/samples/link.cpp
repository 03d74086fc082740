#include "samples/link.h"

#include <algorithm>
#include <set>

#include "analysis/objects/static_objects.h"
#include "base/error.h"
#include "base/text.h"
#include "index/records.h"
#include "index/sections.h"
#include "samples/binaries.h"

namespace cycleprof {
namespace {

constexpr size_t most_images = size_t{1} << (64 - image_bits);
/// Of the ops that no sample names; see `add_unsampled_lines`.
constexpr size_t most_unsampled_ops = 200'000;
/// The address spaces of the catalog's objects.
enum Space : u8 { own_space, other_space };

class Linker {
public:
    Linker(const SampleTables& tables, IndexWriter& writer, Progress& progress)
        : tables_(tables), writer_(writer), progress_(progress), binaries_(tables) {}

    void link(const Program* program, std::span<const Program* const> others) {
        if (program != nullptr) binaries_.give(*program);
        for (const Program* other : others) {
            binaries_.give(*other);
            info_.other_identities += other->elf().identity();
        }
        if (program == nullptr && tables_.run.first_program != no_id)
            program = binaries_.of(tables_.run.first_program);
        add_image(program, no_id);
        link_sites();
        add_unsampled_lines();
        link_addresses();
        if (program != nullptr) describe_program(*program);
        write();
    }

private:
    void add_image(const Program* program, u32 module) {
        if (images_.size() == most_images) fail("The recording has too many files.");
        Image& image = images_.emplace_back(Image{.module = module});
        programs_.push_back(program);
        if (program == nullptr) return;
        image.path = catalog_.intern(std::filesystem::absolute(program->elf().path()).string());
        image.identity = program->elf().identity();
    }

    /// Copies of one file share an image.
    u32 image_for(u32 module) {
        const auto [entry, added] = image_ids_.try_emplace(module, images_.size());
        if (!added) return entry->second;
        const Program* program = binaries_.of(module);
        if (program != nullptr) {
            const auto same =
                std::ranges::find(images_, program->elf().identity(), &Image::identity);
            entry->second = static_cast<u32>(same - images_.begin());
        }
        if (entry->second == images_.size()) add_image(program, module);
        images_[entry->second].module = std::min<u64>(images_[entry->second].module, module);
        return entry->second;
    }

    /// Nothing if the op is there already.
    std::optional<OpId> new_op(Address pc, u64 shown) {
        if (!op_ids_.try_emplace(pc.value, ops_.size()).second) return std::nullopt;
        ops_.push_back({.pc = pc});
        op_addresses_.push_back(shown);
        return ops_.size() - 1;
    }

    void link_site(const Site& site) {
        const u32 image = image_for(site.module);
        const Program* program = programs_[image];
        const std::optional<Address> in_file =
            program == nullptr ? std::nullopt : binaries_.address_of(site, program->elf());
        const u64 base = image_base(image);
        // What has no place in a file keeps to the upper half of its image.
        const u64 loose = (site.offset == Site::unknown ? site.address : site.offset) |
                          u64{1} << (image_bits - 1);
        const Address pc{base + low_bits(in_file ? in_file->value : loose, image_bits)};
        if (const auto op = new_op(pc, in_file ? in_file->value : site.address)) {
            ops_[*op].micro_op = 1;
            catalog_.add_op(in_file ? program : nullptr, pc - base, base);
            if (catalog_.origin(*op).function == no_id)
                name_function(*op, site, base, in_file && program->elf().is_in_plt(*in_file));
        }
        const OpId op = op_ids_.at(pc.value);
        if (site.is_within_call == 0) ops_[op].micro_op = 0;
        site_ops_.push_back(op);
    }

    /// By perf's symbol, where our ELF has none. perf takes the start of the PLT for `_init`.
    void name_function(OpId op, const Site& site, u64 base, bool is_in_plt) {
        const Address pc = ops_[op].pc;
        if (site.symbol.size == 0 || (is_in_plt && !tables_.text(site.symbol).ends_with("@plt"))) {
            const std::string name = "(no symbol in " + tables_.module_name(site.module) + ")";
            catalog_.name_function(op, name, base, {{base}, image_base(1) - 1});
            return;
        }
        const u64 offset = site.symbol_offset < pc.value - base ? site.symbol_offset : 0;
        catalog_.name_function(op, tables_.text(site.symbol), base, {pc - offset, offset + 1});
    }

    void link_sites() {
        for (const Site& site : tables_.sites) {
            progress_.update("Finding the samples' lines", site_ops_.size(), tables_.sites.size());
            link_site(site);
        }
    }

    /// Adds an op for each row of a sampled function's line table. Two runs then have the same
    /// lines to be matched by, wherever their samples happened to fall.
    void add_unsampled_lines() {
        std::set<std::pair<Address, u64>> functions;
        for (OpId op = 0; op < ops_.size(); ++op) {
            const OpOrigin origin = catalog_.origin(op);
            if (origin.place == no_id) continue;
            const Function& function = catalog_.function(origin.function);
            if (function.size < image_base(1) - 1) functions.emplace(function.start, function.size);
        }
        const size_t most = ops_.size() + most_unsampled_ops;
        for (const auto& [start, size] : functions) {
            if (ops_.size() > most) return;
            progress_.update("Finding the functions' lines", ops_.size(), most);
            const Program& program = *programs_[image_of(start)];
            const u64 base = image_base(image_of(start));
            for (const Address pc : program.line_starts({start - base, size}))
                if (program.elf().function_at(pc) != nullptr && new_op(pc + base, pc.value))
                    catalog_.add_op(&program, pc, base);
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
        const u32 image = image_for(area.code_module);
        StaticObjects& statics = statics_
                                     .try_emplace(image, *programs_[image], catalog_,
                                                  image == 0 ? own_space : other_space)
                                     .first->second;
        const Found found = statics.find(in_file);
        if (found) catalog_.object(found.object).address.value |= image_base(image);
        return found;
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

    void describe_program(const Program& program) {
        info_.elf_identity = program.elf().identity();
        info_.elf_name = program.elf().path().filename().string();
        info_.has_debug_info = program.has_debug_info();
        info_.debug_problem = program.elf().debug_problem();
    }

    void write() {
        TraceInfo trace{.format = std::string(Records::sampled_format),
                        .producer = tables_.text(tables_.run.producer),
                        .threads = {{0, own_space}, {1, other_space}}};
        const std::string caveats = tables_.text(tables_.run.caveats);
        for (const std::string_view caveat : split(caveats, '\n'))
            if (!caveat.empty()) trace.caveats.emplace_back(caveat);
        for (const std::string& warning : binaries_.warnings()) trace.caveats.push_back(warning);
        if (!info_.debug_problem.empty())
            trace.caveats.push_back(info_.elf_name + " " + info_.debug_problem);
        info_.threads = {{.has_program = true}, {.other_program = "a library"}};
        writer_.write(sections::trace, to_text(trace));
        writer_.write(sections::analysis, to_text(info_));
        writer_.write(sections::ops, ops_);
        writer_.write(sections::blocks, {});
        writer_.write(sections::sample_images, images_);
        writer_.write(sections::site_ops, site_ops_);
        writer_.write(sections::op_addresses, op_addresses_);
        writer_.write(sections::sample_objects, object_blocks_);
        catalog_.write(writer_);
    }

    const SampleTables& tables_;
    IndexWriter& writer_;
    Progress& progress_;
    Binaries binaries_;
    CatalogBuilder catalog_{{}, {}};
    AnalysisInfo info_;
    std::vector<Image> images_;
    std::vector<const Program*> programs_;  ///< By image.
    std::map<u32, u32> image_ids_;          ///< By module.
    /// One that lies within a call, and so starts no instruction, is not a first micro-op.
    std::vector<StaticOp> ops_;
    IntegerMap<OpId> op_ids_;
    std::vector<u64> op_addresses_;
    std::vector<OpId> site_ops_;
    std::map<u32, StaticObjects> statics_;
    std::map<std::string, ObjectId> regions_;
    std::vector<Extent> object_blocks_;
};

}  // namespace

void link_samples(const SampleTables& tables, const Program* program,
                  std::span<const Program* const> others, IndexWriter& writer, Progress& progress) {
    Linker(tables, writer, progress).link(program, others);
}

}  // namespace cycleprof
