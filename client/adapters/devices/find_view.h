// Hides the other cards from a task: finds the narrowest visibility masks under which a probe still sees its own.
#pragma once

#include <vector>

#include "client/adapters/devices/merge.h"

namespace holdfast::device {

struct ViewRequest {
    std::vector<KnownCard> cards;
    Numbering numbering = Numbering::view;
    Environment environment;
    bool opencl = true;        // whether OpenCL may be asked at all
    bool nvidia_host = false;  // whether the host has NVIDIA cards
    Path root = "/";           // holds dev/
};

void find_view(Prober& prober, ViewRequest request, Callback<Result<CardView>> done);

}  // namespace holdfast::device
