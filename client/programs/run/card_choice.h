// Which of a machine's cards a run may use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/card.h"

namespace holdfast::run {

// The card that `selector` names or, without one, all cards of the fastest card's vendor: a program built for CUDA
// must not be handed the integrated GPU because the real card is busy. The fastest comes first.
// `cuda_mask` is an inherited CUDA_VISIBLE_DEVICES. NVIDIA's driver has applied it already; HIP would obey it too.
std::vector<Card> allowed_cards(std::vector<Card> cards, const std::string& selector,
                                const std::optional<std::string>& cuda_mask);

std::string card_label(const Card& card);  // "NVIDIA 0 (NVIDIA RTX A5000)"

}  // namespace holdfast::run
