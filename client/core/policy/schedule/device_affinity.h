// Which cards a task that has begun may resume on. Some checkpoints suit one model of card only.
#pragma once

#include "client/core/policy/snapshot.h"

namespace holdfast {

enum class Range { home, same_model, any };

struct DeviceAffinity {
    const Task* task = nullptr;
    Range range = Range::any;
    std::string model;               // the name of its home card
    DeviceId avoid;                  // set only if another card of the model could take it
    std::optional<MonoTime> widens;  // when to ask again

    bool is_home(const Device& device) const;
    bool allows(const Device& device) const;
};

DeviceAffinity affinity_of(const Snapshot& snapshot, const Task& task);

}  // namespace holdfast
