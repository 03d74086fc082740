#pragma once

#include "analysis/catalog_builder.h"
#include "analysis/objects/found.h"
#include "analysis/step.h"

namespace cycleprof {

/// Splits what has no symbol in `.rodata` into strings, jump tables and constants, by its bytes.
class ConstantData {
public:
    explicit ConstantData(CatalogBuilder& catalog) : catalog_(catalog) {}

    /// Returns any other object as it is.
    Found split(Found found, const Step& step) {
        return catalog_.object(found.object).kind == ObjectKind::region ? split_section(found, step)
                                                                        : found;
    }

private:
    enum Part : u8 { strings, jump_tables, constants };

    Found split_section(Found found, const Step& step);
    [[nodiscard]] Part part_of(const LoadedFile& file, const Step& step) const;

    CatalogBuilder& catalog_;
    /// By section; nothing for one that is not `.rodata`.
    std::map<ObjectId, std::optional<std::array<ObjectId, 3>>> parts_;
};

}  // namespace cycleprof
