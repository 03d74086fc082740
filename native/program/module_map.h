#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "program/program.h"
#include "trace/module.h"

namespace cycleprof {

/// A file, and how far from its own addresses a process had it.
struct LoadedFile {
    const Program* program = nullptr;  ///< Null if there is no file.
    u64 bias = 0;

    explicit operator bool() const { return program != nullptr; }
    [[nodiscard]] const ElfFile& elf() const { return program->elf(); }
    [[nodiscard]] Address in_file(Address address) const { return address - bias; }
    [[nodiscard]] Address in_process(Address address) const { return address + bias; }
    [[nodiscard]] AddressRange in_process(AddressRange range) const {
        return {range.start + bias, range.size};
    }
    [[nodiscard]] AddressRange extent() const { return in_process(elf().extent()); }

    // These take the process's addresses.
    [[nodiscard]] const Segment* segment_at(Address address) const {
        return elf().segment_at(in_file(address));
    }
    [[nodiscard]] std::string_view bytes_at(Address address) const {
        return elf().bytes_at(in_file(address));
    }
    /// Nothing where there is no code, or none that we know. The instruction set must `describe`.
    [[nodiscard]] std::optional<Decoded> describe(Address pc) const;

    friend bool operator==(const LoadedFile&, const LoadedFile&) = default;
};

/// A debug file may have been installed since the module was made of it, or the file been stripped.
bool is_file_of(const Module& module, const ElfFile& elf);

/// The modules of a trace or a recording, with their files. A file that nobody has given is opened
/// when it is first asked for, so even the const members are for one thread at a time.
class ModuleMap {
public:
    /// `sysroot` is the root of the system that the program ran on; empty for this machine's own.
    explicit ModuleMap(Path sysroot = {}) : sysroot_(std::move(sysroot)) {}
    /// Of an index. Each of `given`, which may be null, is the file of the modules that were made
    /// of it.
    ModuleMap(std::span<const Module> modules, Path sysroot, std::span<const Program* const> given);

    [[nodiscard]] const Path& sysroot() const { return sysroot_; }
    /// It lives as long as the map. Fails if it cannot be read.
    const Program& open(const Path& path) const;
    /// Null unless that is the module's file.
    [[nodiscard]] const Program* open_if_it_is(const Module& module, const Path& path) const;

    /// Returns the module that this very file has at this bias, which it adds if there is none.
    u32 add(LoadedFile file, Module::Kind kind);
    /// Adds a module that has no file.
    u32 add(Module module);

    [[nodiscard]] size_t size() const { return modules_.size(); }
    [[nodiscard]] const std::vector<Module>& all() const { return modules_; }
    [[nodiscard]] const Module& operator[](u32 module) const { return modules_[module]; }
    [[nodiscard]] Module& operator[](u32 module) { return modules_[module]; }

    /// It has no program if the file is gone, or is no longer the one that ran.
    [[nodiscard]] LoadedFile file(u32 module) const;
    void do_without_file(u32 module) { programs_[module] = nullptr; }
    /// The first of `among` whose file reaches over `address`, or `no_id`.
    [[nodiscard]] u32 find(Address address, std::span<const u32> among) const;
    /// The segments of their files, at the process's addresses.
    [[nodiscard]] std::vector<Segment> image(std::span<const u32> modules) const;
    /// Likewise, where it is known when each was loaded.
    [[nodiscard]] std::vector<Segment> image(std::span<const ModuleLifetime> lifetimes) const;
    /// As `ElfFile` has it, with the versions that were seen to run, at the index's addresses.
    [[nodiscard]] NamedCode code_named(u32 module, std::string_view name) const;

private:
    Path sysroot_;
    std::vector<Module> modules_;
    mutable std::vector<std::optional<const Program*>> programs_;  ///< Empty until looked for.
    mutable std::map<Path, std::unique_ptr<Program>> opened_;
};

}  // namespace cycleprof
