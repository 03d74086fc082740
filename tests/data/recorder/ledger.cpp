// Containers, virtual calls and exceptions.
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Entry {
    virtual ~Entry() = default;
    virtual long value() const { return amount; }
    long amount = 0;
};

__attribute__((noipa)) long checked(const Entry &entry) {
    if (entry.value() % 50 == 0) throw std::runtime_error("an amount that is a little too round");
    return entry.value();
}

int main() {
    std::map<std::string, std::unique_ptr<Entry>> entries;
    for (long at = 0; at < 300; ++at) {
        auto entry = std::make_unique<Entry>();
        entry->amount = at;
        entries[std::to_string(at * 7919)] = std::move(entry);
    }
    std::vector<long> values;
    for (const auto &[name, entry] : entries) {
        try {
            values.push_back(checked(*entry));
        } catch (const std::runtime_error &) {
        }
    }
    std::printf("%zu\n", values.size());
}
