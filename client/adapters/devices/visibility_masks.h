// Hides the other cards from a task, by the variables with which each vendor's drivers hide cards from a process.
#pragma once

#include <vector>

#include "client/adapters/devices/environment.h"
#include "client/adapters/devices/merge.h"

namespace holdfast::device {

enum class MaskBy { uuid, number };

// Shows these cards and hides all others. With no cards, hides every one.
EnvironmentChanges masks_for(const std::vector<KnownCard>& cards, MaskBy by);

// Lifts every mask that we inherited.
EnvironmentChanges no_masks(const Environment& environment);

// The inherited variables that can hide cards of this kind; with no kind, of any.
std::vector<std::string> inherited_masks(const Environment& environment, const Resource& kind = {});

struct ViewRequest {
    std::vector<KnownCard> cards;
    Numbering numbering = Numbering::view;
    Environment environment;
    bool opencl = true;        // whether OpenCL may be asked at all
    bool nvidia_host = false;  // whether the host has NVIDIA cards
    Path root = "/";           // holds dev/
};

// Finds the narrowest masks under which a probe still sees the cards.
void find_view(Prober& prober, ViewRequest request, Callback<Result<CardView>> done);

}  // namespace holdfast::device
