// A broken promise, which ends a simulation.
#pragma once

#include <stdexcept>
#include <string>

namespace holdfast::sim {

struct Breach : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& otherwise) {
    if (!holds) throw Breach(otherwise);
}

}  // namespace holdfast::sim
