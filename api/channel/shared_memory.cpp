#include "api/channel/shared_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "api/channel/slot_files.h"

namespace holdfast {
namespace {

// A channel is a flag byte, then text that ends in a NUL.
constexpr std::size_t most_text_bytes = SharedMemory::channel_bytes - 2;
constexpr std::size_t channel_count = 8;

off_t offset_of(Channel channel) {
    return static_cast<off_t>(channel) * static_cast<off_t>(SharedMemory::channel_bytes);
}

}  // namespace

Result<SharedMemory> SharedMemory::create(const Path& slot) {
    const Path path = slot / slot_file::shared_memory;
    unlink(path.c_str());
    Result<Fd> file = open_regular(path, Open::read | Open::write | Open::create | Open::exclusive);
    if (!file) return fail(file);
    // Written out, so that a full disk shows here and not as a crash in the application.
    if (const Status zeroed = write_all(*file, std::string(channel_count * channel_bytes, '\0')); !zeroed) {
        return fail_system(zeroed.error(), "cannot write " + to_utf8(path));
    }
    return SharedMemory(std::move(*file));
}

Result<SharedMemory> SharedMemory::open(const Path& slot) {
    Result<Fd> file = open_regular(slot / slot_file::shared_memory, Open::read | Open::write);
    if (!file) return fail(file);
    return SharedMemory(std::move(*file));
}

bool SharedMemory::full(Channel channel) const {
    char flag = 0;
    const bool set = pread(file_.get(), &flag, 1, offset_of(channel)) == 1 && flag != 0;
    std::atomic_thread_fence(std::memory_order_acquire);
    return set;
}

bool SharedMemory::set_flag(Channel channel, char value) const {
    std::atomic_thread_fence(std::memory_order_release);
    return pwrite(file_.get(), &value, 1, offset_of(channel)) == 1;
}

bool SharedMemory::send(Channel channel, std::string_view text) const {
    if (full(channel)) return false;
    const std::string ended(text.substr(0, most_text_bytes));
    const ssize_t written = pwrite(file_.get(), ended.c_str(), ended.size() + 1, offset_of(channel) + 1);
    return written == std::ssize(ended) + 1 && set_flag(channel, 1);
}

std::optional<std::string> SharedMemory::receive(Channel channel) const {
    if (!full(channel)) return std::nullopt;
    std::string text = read_part(file_, offset_of(channel) + 1, most_text_bytes);
    text.resize(std::min(text.size(), text.find('\0')));
    set_flag(channel, 0);
    return text;
}

}  // namespace holdfast
