// The client's side of BOINC's shared memory: eight channels to and from an application, of one message each.
#pragma once

#include <optional>

#include "api/os/shared_memory.h"

namespace holdfast {

enum class Channel { control, control_reply, graphics, graphics_reply, heartbeat, status, trickle_up, trickle_down };

class SharedMemory {
public:
    static constexpr std::size_t channel_bytes = 1024;

    static Result<SharedMemory> create(const Path& slot);  // with every channel empty
    static Result<SharedMemory> open(const Path& slot);

    explicit SharedMemory(Fd file) : segment_(std::move(file)) {}
    const Fd& file() const { return segment_.file(); }

    bool full(Channel channel) const;
    bool send(Channel channel, std::string_view text) const;  // false if the last message is still unread
    std::optional<std::string> receive(Channel channel) const;

private:
    explicit SharedMemory(SharedSegment segment) : segment_(std::move(segment)) {}

    SharedSegment segment_;
};

}  // namespace holdfast
