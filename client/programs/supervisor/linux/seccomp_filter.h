// The seccomp filter of a task: which system calls it may not make, and which the broker answers.
#pragma once

#include "client/programs/supervisor/linux/broker.h"

namespace holdfast {

struct FilterPlan {
    CallHandlers trapped;      // empty: there is no broker
    bool traps_reads = false;  // else only those opens that can change something
};

// Binds this thread and all that it starts; it needs no_new_privs. Returns the broker's descriptor, if there is one.
Result<Fd> install_filter(const FilterPlan& plan);

// Answers the next call, which must be waiting.
void answer_call(Broker& broker, const FilterPlan& plan, const Fd& listener);

}  // namespace holdfast
