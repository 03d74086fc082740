// The pieces of JSON that several answers have in common. Heavy: for this folder's sources only.
#pragma once

#include "base/json.h"
#include "export/names.h"
#include "index/index.h"
#include "query/figures.h"
#include "query/listing.h"
#include "query/results.h"

namespace cycleprof {

using Json = nlohmann::ordered_json;

Json cycles(u64 ticks);
Json cpi(u64 ticks, u64 instructions);
Json ratio(u64 part, u64 whole);
Json address(std::optional<Address> at);
/// One object with the keys of all; a later part's replace an earlier one's.
Json joined(std::initializer_list<Json> parts);
Json describe(const Source& source);
Json describe(const Module& module);
Json describe(const InstructionMarks& marks);
Json describe(const ObjectName& object);
/// Null unless the trace can tell it.
Json if_known(const Ability& ability, const Json& value);

/// Writes costs, with null for the figures that a trace cannot tell.
class JsonParts {
public:
    explicit JsonParts(const Index& index) : index_(index) {}

    [[nodiscard]] const Abilities& tells() const { return index_.analysis().tells; }

    [[nodiscard]] Json if_culprits(const Json& value) const;
    [[nodiscard]] Json write(const Coverage& coverage) const;

    [[nodiscard]] Json if_fills(const Json& value) const;
    [[nodiscard]] Json fill_kinds(const AccessCost& cost) const;
    [[nodiscard]] Json write(const AccessCost& cost) const;
    [[nodiscard]] Json write(const Cost& cost) const;
    [[nodiscard]] Json write(const CodeRow& row) const;
    [[nodiscard]] Json write(const ObjectRow& row) const;
    static Json write(const BlameRow& row);

private:
    template <AnyCost T>
    void add(const Figure& figure, const T& cost, Json& json) const;

    const Index& index_;
};

/// Adds lists of whatever `Writer` can write.
template <typename Writer>
class JsonLists : public JsonParts {
public:
    template <typename T>
    [[nodiscard]] Json list(const std::vector<T>& items) const {
        Json array = Json::array();
        for (const T& item : items) array.push_back(static_cast<const Writer*>(this)->write(item));
        return array;
    }

private:
    friend Writer;

    explicit JsonLists(const Index& index) : JsonParts(index) {}
};

}  // namespace cycleprof
