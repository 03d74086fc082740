#include "index/costs.h"

namespace cycleprof {
namespace {

template <AnyCost T>
T& add_words(T& sum, const T& more) {
    CostWords<T> words = words_of(sum);
    const CostWords<T> others = words_of(more);
    for (size_t at = 0; at < words.size(); ++at) words[at] += others[at];
    return sum = std::bit_cast<T>(words);
}

}  // namespace

AccessCost& AccessCost::operator+=(const AccessCost& other) { return add_words(*this, other); }

CodeCost& CodeCost::operator+=(const CodeCost& other) { return add_words(*this, other); }

Cost& Cost::operator+=(const Cost& other) { return add_words(*this, other); }

}  // namespace cycleprof
