// The broker's answers to System V IPC, without an IPC namespace: a task has only the objects that it has made.
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include <algorithm>

#include "client/programs/supervisor/linux/broker.h"

namespace holdfast {
namespace {

using Call = const TrappedCall&;

// `first` is the index of the call's first argument.
template <class Make>
void get_object(IpcObjects& own, Call call, int first, int flags, Make make) {
    if (const int key = call.integer(first); key != IPC_PRIVATE) {
        const auto found = std::ranges::find_if(own, [&](const auto& one) { return one.second == key; });
        const bool exclusive = (flags & IPC_CREAT) != 0 && (flags & IPC_EXCL) != 0;
        if (found != own.end()) return exclusive ? call.refuse(EEXIST) : call.answer(found->first);
        if ((flags & IPC_CREAT) == 0) return call.refuse(ENOENT);
    }
    const int id = make(flags);
    if (id >= 0) own[id] = call.integer(first);
    call.answer(id);
}

void get_memory(Broker& broker, Call call, int first) {
    get_object(broker.memory_segments, call, first, call.integer(first + 2),
               [&](int flags) { return shmget(IPC_PRIVATE, call.word(first + 1), flags); });
}

void get_semaphores(Broker& broker, Call call, int first) {
    get_object(broker.semaphore_sets, call, first, call.integer(first + 2),
               [&](int flags) { return semget(IPC_PRIVATE, call.integer(first + 1), flags); });
}

void get_queue(Broker& broker, Call call, int first) {
    get_object(broker.message_queues, call, first, call.integer(first + 1),
               [](int flags) { return msgget(IPC_PRIVATE, flags); });
}

void use_object(IpcObjects& own, Call call, int first, int command = IPC_STAT) {
    const auto found = own.find(call.integer(first));
    if (found == own.end()) return call.refuse(EINVAL);
    if ((command & 0xff) == IPC_RMID) found->second = IPC_PRIVATE;  // a removed segment can still be attached
    call.allow();
}

// 32-bit x86 has one call for all of them. The numbers are those of <linux/ipc.h>.
void multiplexed(Broker& broker, Call call) {
    switch (call.integer(0) & 0xffff) {
        case 1:
        case 4: return use_object(broker.semaphore_sets, call, 1);
        case 2: return get_semaphores(broker, call, 1);
        case 3: return use_object(broker.semaphore_sets, call, 1, call.integer(3));
        case 11:
        case 12: return use_object(broker.message_queues, call, 1);
        case 13: return get_queue(broker, call, 1);
        case 14: return use_object(broker.message_queues, call, 1, call.integer(2));
        case 21: return use_object(broker.memory_segments, call, 1);
        case 23: return get_memory(broker, call, 1);
        case 24: return use_object(broker.memory_segments, call, 1, call.integer(2));
        default: return call.allow();
    }
}

}  // namespace

CallHandlers system_v_handlers() {
    const auto use_semaphores = [](Broker& b, Call c) { use_object(b.semaphore_sets, c, 0); };
    const auto use_queue = [](Broker& b, Call c) { use_object(b.message_queues, c, 0); };
    return {{"shmget", [](Broker& b, Call c) { get_memory(b, c, 0); }},
            {"shmat", [](Broker& b, Call c) { use_object(b.memory_segments, c, 0); }},
            {"shmctl", [](Broker& b, Call c) { use_object(b.memory_segments, c, 0, c.integer(1)); }},
            {"semget", [](Broker& b, Call c) { get_semaphores(b, c, 0); }},
            {"semop", use_semaphores},
            {"semtimedop", use_semaphores},
            {"semtimedop_time64", use_semaphores},
            {"semctl", [](Broker& b, Call c) { use_object(b.semaphore_sets, c, 0, c.integer(2)); }},
            {"msgget", [](Broker& b, Call c) { get_queue(b, c, 0); }},
            {"msgsnd", use_queue},
            {"msgrcv", use_queue},
            {"msgctl", [](Broker& b, Call c) { use_object(b.message_queues, c, 0, c.integer(1)); }},
            {"ipc", multiplexed}};
}

void remove_system_v_objects(const Broker& broker) {
    for (const auto& [id, key] : broker.memory_segments) shmctl(id, IPC_RMID, nullptr);
    for (const auto& [id, key] : broker.semaphore_sets) semctl(id, 0, IPC_RMID);
    for (const auto& [id, key] : broker.message_queues) msgctl(id, IPC_RMID, nullptr);
}

}  // namespace holdfast
