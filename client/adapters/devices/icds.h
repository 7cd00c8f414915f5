// The installed OpenCL drivers, and how to make a loader use just one.
#pragma once

#include <string>
#include <vector>

#include "client/adapters/devices/environment.h"

namespace holdfast::device {

struct Icd {
    std::string library;
    std::string file;  // the .icd file that names it; empty if the environment does

    bool operator==(const Icd&) const = default;
};

std::vector<Icd> installed_icds(const Environment& environment);  // each library once

EnvironmentChanges only(const Icd& icd);
EnvironmentChanges no_icds();

}  // namespace holdfast::device
