#include "client/programs/run/card_choice.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/model/device.h"

namespace holdfast::run {
namespace {

bool passes_mask(const Card& card, const std::string& cuda_mask) {
    if (card.resource == resource::nvidia) return true;
    if (card.resource != resource::amd || !card.opencl) return false;
    const std::vector<std::string_view> entries = split(cuda_mask, ',');
    return std::any_of(entries.begin(), entries.end(),
                       [&](std::string_view entry) { return parse_integer(entry) == card.opencl->index; });
}

}  // namespace

std::vector<Card> allowed_cards(std::vector<Card> cards, const std::string& selector,
                                const std::optional<std::string>& cuda_mask) {
    std::stable_sort(cards.begin(), cards.end(), [](const Card& one, const Card& other) {
        return std::pair(-one.peak_flops, one.stock_number) < std::pair(-other.peak_flops, other.stock_number);
    });
    const bool number = parse_integer(selector).has_value();
    const bool named = !selector.empty() && !number;
    const bool masks_nvidia =
        std::any_of(cards.begin(), cards.end(), [](const Card& card) { return card.resource == resource::nvidia; });
    std::erase_if(cards, [&](const Card& card) {
        if (!cuda_mask || (named && card.resource == resource::intel)) return false;
        return !passes_mask(card, *cuda_mask) || (!named && masks_nvidia && card.resource != resource::nvidia);
    });
    if (cards.empty()) return cards;
    const Resource vendor = cards.front().resource;
    const std::string name = number ? vendor + " " + selector : selector;
    std::erase_if(cards, [&](const Card& card) {
        return name.empty() ? card.resource != vendor : !names_card(name, card, card.stock_number);
    });
    return cards;
}

std::string card_label(const Card& card) {
    return label(Device{.card = card, .number = card.stock_number});
}

}  // namespace holdfast::run
