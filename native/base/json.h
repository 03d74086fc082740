// Heavy: include it in source files only, and in few.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "base/types.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
    static void to_json(auto& json, const std::optional<T>& value) {
        if (value) {
            json = *value;
        } else {
            json = nullptr;
        }
    }
    static void from_json(const auto& json, std::optional<T>& value) {
        value = json.is_null() ? std::nullopt : std::optional<T>(json.template get<T>());
    }
};

/// A table that has grown since it was written is read as far as it goes.
template <size_t size>
struct nlohmann::adl_serializer<std::array<std::uint32_t, size>> {
    static void to_json(auto& json, const std::array<std::uint32_t, size>& table) {
        json = std::vector(table.begin(), table.end());
    }
    static void from_json(const auto& json, std::array<std::uint32_t, size>& table) {
        for (size_t at = 0; at < std::min(size, json.size()); ++at) json.at(at).get_to(table[at]);
    }
};

template <typename Scale, typename Integer>
struct nlohmann::adl_serializer<cycleprof::Position<Scale, Integer>> {
    using Position = cycleprof::Position<Scale, Integer>;
    static void to_json(auto& json, Position at) { json = at.value; }
    static void from_json(const auto& json, Position& at) { json.get_to(at.value); }
};

namespace cycleprof {

/// On one line. Bytes that are not UTF-8, as a path or a symbol may hold, become U+FFFD.
template <typename Json>
std::string dump_json(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace cycleprof
