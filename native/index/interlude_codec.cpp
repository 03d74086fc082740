#include "index/interlude_codec.h"

#include "index/columns.h"

namespace cycleprof {
namespace {

enum InterludeColumn : u8 { interlude_heads, interlude_numbers, interlude_lists, interlude_bytes };

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

struct InterludeEncoder {
    ColumnSet columns;

    void put(Number auto number) { columns[interlude_numbers].put(static_cast<u64>(number)); }
    void put(Address address) { put(address.value); }
    void put(AddressRange range) { put(range.start), put(range.size); }
    void put(const std::string& bytes) {
        put(bytes.size());
        for (const char byte : bytes) columns[interlude_bytes].put_byte(static_cast<u8>(byte));
    }
    template <typename Item>
    void put(const std::vector<Item>& items) {
        put(items.size());
        u64 last = 0;
        for (const Item item : items) {
            if constexpr (Number<Item>) {
                columns[interlude_lists].put_difference(item, std::exchange(last, item));
            } else {
                put(item);
            }
        }
    }

    [[nodiscard]] size_t size() {
        size_t sum = 0;
        for (size_t id = 0; id <= interlude_bytes; ++id) sum += columns[id].bytes().size();
        return sum;
    }
};

struct InterludeDecoder {
    ColumnReader numbers;
    ColumnReader lists;
    ColumnReader bytes;

    template <Number Whole>
    void get(Whole& number) {
        number = static_cast<Whole>(numbers.get());
    }
    void get(Address& address) { get(address.value); }
    void get(AddressRange& range) {
        get(range.start), get(range.size);
        if (range.end() < range.start) fail_on_bad_column();
    }
    void get(std::string& text) { text = bytes.take(numbers.get()); }
    template <typename Item>
    void get(std::vector<Item>& items) {
        u64 last = 0;
        for (u64 count = numbers.get(); count > 0; --count) {
            if constexpr (Number<Item>) {
                items.push_back(static_cast<Item>(last = lists.get_difference(last)));
            } else {
                get(items.emplace_back());
            }
        }
    }

    template <size_t kind = 0>
    Interlude::What get_kind(u64 wanted) {
        if constexpr (kind == std::variant_size_v<Interlude::What>) {
            fail_on_bad_column();
        } else {
            if (wanted != kind) return get_kind<kind + 1>(wanted);
            std::variant_alternative_t<kind, Interlude::What> it;
            std::apply([&](auto&... field) { (this->get(field), ...); }, it.fields(it));
            return it;
        }
    }
};

bool holds(const Interlude& it, InterludeLimits limits) {
    if (it.before >= limits.records || it.thread >= limits.threads) return false;
    if (const auto* set = it.as<SetRegisters>()) return set->names.size() == set->values.size();
    if (const auto* set = it.as<SetBytes>()) return set->start + set->bytes.size() >= set->start;
    if (const auto* wait = it.as<WaitFor>()) return wait->thread < limits.threads;
    if (const auto* warm = it.as<WarmBranches>())
        return warm->targets.size() == warm->pcs.size() && warm->forms.size() == warm->pcs.size() &&
               !warm->order.empty() && std::ranges::max(warm->order) < warm->pcs.size();
    const auto* blocks = it.as<NewBlocks>();
    return blocks == nullptr ||
           (!blocks->calls.empty() && std::ranges::max(blocks->calls) < limits.ops);
}

}  // namespace

std::string encode_interludes(std::span<const Interlude>& interludes) {
    constexpr size_t enough = 2 << 20;
    InterludeEncoder encoder;
    for (; !interludes.empty() && encoder.size() < enough; interludes = interludes.subspan(1)) {
        const Interlude& it = interludes.front();
        for (const u64 number : {u64{it.what.index()}, u64{it.thread}, u64{it.before}})
            encoder.columns[interlude_heads].put(number);
        const auto put_all = [&](const auto&... field) { (encoder.put(field), ...); };
        std::visit([&](const auto& what) { std::apply(put_all, what.fields(what)); }, it.what);
    }
    return encoder.columns.pack();
}

void decode_interludes(std::string_view bytes, InterludeLimits limits,
                       std::vector<Interlude>& interludes) {
    PackedColumns columns(bytes);
    InterludeDecoder decoder{columns.open(interlude_numbers), columns.open(interlude_lists),
                             columns.open(interlude_bytes)};
    for (ColumnReader heads = columns.open(interlude_heads); heads.bytes_left() != 0;) {
        const u32 last = interludes.empty() ? 0 : interludes.back().before;
        Interlude& it = interludes.emplace_back(Interlude{decoder.get_kind(heads.get())});
        it.thread = static_cast<u16>(heads.get());
        it.before = heads.get_u32();
        if (it.before < last || !holds(it, limits)) fail_on_bad_column();
    }
}

}  // namespace cycleprof
