// The seccomp broker: answers the system calls that Landlock cannot judge.
// It runs as the task's user, outside the task's rules.
//
// A call is let through only if Landlock will check it, or if all that matters lies in its registers. Any other is
// made by the broker, from a copy of the arguments, since the task can change its memory after the check.
#pragma once

#include <map>
#include <string>

#include "client/programs/supervisor/linux/broker_policy.h"

namespace holdfast {

using IpcObjects = std::map<int, int>;  // by identifier, the key that the task knows each by

struct Broker {
    BrokerPolicy policy;
    // Each writable directory as the host has it mounted, for renaming from one to another.
    std::map<Path, Fd> host_directories;
    IpcObjects memory_segments;
    IpcObjects semaphore_sets;
    IpcObjects message_queues;
};

using CallHandler = void (*)(Broker& broker, const TrappedCall& call);
using CallHandlers = std::map<std::string, CallHandler>;  // by the system call's name

CallHandlers file_handlers();      // open, make, remove, rename, truncate
CallHandlers metadata_handlers();  // modes, owners, times
CallHandlers signal_handlers();    // before Landlock 6, without a pid namespace
CallHandlers socket_handlers();    // before Landlock 9
CallHandlers priority_handlers();  // without a pid namespace
CallHandlers system_v_handlers();  // without an IPC namespace

void remove_system_v_objects(const Broker& broker);

// seccomp_filter.cpp: which system calls a task may not make, and which the broker answers.
struct FilterPlan {
    CallHandlers trapped;      // empty: there is no broker
    bool traps_reads = false;  // else only those opens that can change something
};

// Binds this thread and all that it starts; it needs no_new_privs. Returns the broker's descriptor, if there is one.
Result<Fd> install_filter(const FilterPlan& plan);

// Answers the next call, which must be waiting.
void answer_call(Broker& broker, const FilterPlan& plan, const Fd& listener);

}  // namespace holdfast
