// Saves a value as one column of numbers. A class lists its members once, for both directions:
//
//   template <typename Archive>
//   void archive(Archive& members) { members(count_, rows_); }
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "index/columns.h"
#include "index/costs.h"
#include "trace/record.h"

namespace cycleprof {

template <typename Archive, typename Scale, typename Integer>
void archive(Archive& members, Position<Scale, Integer>& it) {
    members(it.value);
}

template <typename Archive, typename First, typename Second>
void archive(Archive& members, std::pair<First, Second>& it) {
    members(it.first, it.second);
}

template <typename Archive, typename... Parts>
void archive(Archive& members, std::tuple<Parts...>& it) {
    std::apply(members, it);
}

template <typename Archive, typename T, size_t count>
void archive(Archive& members, std::array<T, count>& all) {
    for (T& it : all) members(it);
}

template <typename Archive>
void archive(Archive& members, AccessTotal& it) {
    members(it.op, it.object, it.cost);
}

template <typename Archive>
void archive(Archive& members, Blame& it) {
    members(it.victim, it.culprit, it.object, it.is_branch, it.cycles);
}

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

/// Goes through the members of what is neither a number nor a container.
template <typename Archive, typename T>
void archive_members(Archive& members, T& value) {
    if constexpr (requires { value.archive(members); }) {
        value.archive(members);
    } else {
        archive(members, value);
    }
}

class Saver {
public:
    explicit Saver(ColumnWriter& column) : column_(column) {}

    template <typename... T>
    void operator()(T&... values) {
        (put(values), ...);
    }

private:
    template <typename T>
    void put(T& value) {
        if constexpr (Number<T>) {
            column_.put(static_cast<u64>(value));
        } else if constexpr (AnyCost<T>) {
            for (const u64 word : words_of(value)) column_.put(word);
        } else {
            archive_members(*this, value);
        }
    }

    template <typename T>
    void put(std::optional<T>& value) {
        column_.put(value ? 1 : 0);
        if (value) put(*value);
    }

    template <typename T>
    void put(std::vector<T>& values) {
        column_.put(values.size());
        for (T& value : values) put(value);
    }

    template <typename Key, typename T>
    void put(std::map<Key, T>& map) {
        column_.put(map.size());
        for (auto& [key, value] : map) {
            Key copy = key;
            (*this)(copy, value);
        }
    }

    template <typename T>
    void put(IntegerMap<T>& map) {
        std::map<u64, T> sorted(map.begin(), map.end());
        put(sorted);
    }

    ColumnWriter& column_;
};

/// Throws `DamagedIndex` if the numbers run out. It cannot tell whether an id is in its table.
class Loader {
public:
    explicit Loader(ColumnReader column) : column_(column) {}

    template <typename... T>
    void operator()(T&... values) {
        (get(values), ...);
    }

private:
    template <typename T>
    void get(T& value) {
        if constexpr (Number<T>) {
            value = static_cast<T>(column_.get());
        } else if constexpr (AnyCost<T>) {
            CostWords<T> words{};
            get(words);
            value = std::bit_cast<T>(words);
        } else {
            archive_members(*this, value);
        }
    }

    template <typename T>
    void get(std::optional<T>& value) {
        value.reset();
        if (column_.get() != 0) get(value.emplace());
    }

    template <typename T>
    void get(std::vector<T>& values) {
        values.clear();
        for (u64 count = column_.get(); count > 0; --count) get(values.emplace_back());
    }

    template <typename Map>
        requires requires { typename Map::mapped_type; }
    void get(Map& map) {
        map.clear();
        for (u64 count = column_.get(); count > 0; --count) {
            typename Map::key_type key{};
            get(key);
            get(map[key]);
        }
    }

    ColumnReader column_;
};

}  // namespace cycleprof
