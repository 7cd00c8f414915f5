// The other program maps a file. We read and write that file, which reaches the same pages: with a mapping of our own,
// a program that truncated it would kill us with SIGBUS.
#include "api/os/shared_memory.h"

#include <atomic>

namespace holdfast {

Result<SharedSegment> SharedSegment::create(const Path& name, std::size_t bytes) {
    (void)remove_file(name);
    Result<Fd> file = open_regular(name, Open::read | Open::write | Open::create | Open::exclusive);
    if (!file) return fail(file);
    // Written out, so that a full disk shows here and not as a crash in the other program.
    if (const Status zeroed = write_all(*file, std::string(bytes, '\0')); !zeroed)
        return fail_system(zeroed.error(), "cannot write " + to_utf8(name));
    return SharedSegment(std::move(*file));
}

Result<SharedSegment> SharedSegment::open(const Path& name) {
    return open_regular(name, Open::read | Open::write).map([](Fd&& file) { return SharedSegment(std::move(file)); });
}

std::string SharedSegment::read(std::int64_t offset, std::size_t bytes) const {
    std::string found = read_part(file_, offset, bytes);
    std::atomic_thread_fence(std::memory_order_acquire);
    return found;
}

bool SharedSegment::write(std::int64_t offset, std::string_view bytes) const {
    std::atomic_thread_fence(std::memory_order_release);
    return write_at(file_, offset, bytes).has_value();
}

}  // namespace holdfast
