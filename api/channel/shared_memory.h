// The client's side of the eight one-message channels that it shares with an application.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/os/files.h"

namespace holdfast {

enum class Channel { control, control_reply, graphics, graphics_reply, heartbeat, status, trickle_up, trickle_down };

// The application maps the file. We read and write it, which reaches the same pages:
// with a mapping of our own, an application that truncated the file would kill us with SIGBUS.
class SharedMemory {
public:
    static constexpr std::size_t channel_bytes = 1024;

    static Result<SharedMemory> create(
        const Path& slot);  // a new, zeroed file; a process that has the old one keeps it
    static Result<SharedMemory> open(const Path& slot);

    explicit SharedMemory(Fd file) : file_(std::move(file)) {}
    const Fd& file() const { return file_; }

    bool full(Channel channel) const;
    bool send(Channel channel, std::string_view text) const;  // false if the last message is still unread
    std::optional<std::string> receive(Channel channel) const;

private:
    bool set_flag(Channel channel, char value) const;

    Fd file_;
};

}  // namespace holdfast
