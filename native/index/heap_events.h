#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/catalog.h"

namespace cycleprof {

/// A heap block's birth or release, just before a record.
struct HeapEvent {
    RecordIndex at;
    AddressRange block;
    ObjectId object = no_id;  ///< `no_id` for a release.
    u32 address_space = 0;
    bool is_move = false;  ///< A live block goes to the site of a wrapper's caller.
};

std::string encode_heap_events(std::span<const HeapEvent> events);
std::vector<HeapEvent> decode_heap_events(std::string_view bytes, size_t object_count);

}  // namespace cycleprof
