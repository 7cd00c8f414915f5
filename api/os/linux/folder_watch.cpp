// FolderWatch on inotify.
#include "api/os/folder_watch.h"

#include <sys/inotify.h>

#include <array>

#include "api/os/posix/error.h"

namespace holdfast {
namespace {

constexpr std::pair<FileChange, std::uint32_t> inotify_bits[] = {
    {FileChange::created, IN_CREATE},       {FileChange::deleted, IN_DELETE},  {FileChange::moved_in, IN_MOVED_TO},
    {FileChange::moved_out, IN_MOVED_FROM}, {FileChange::written, IN_MODIFY},  {FileChange::closed, IN_CLOSE_WRITE},
    {FileChange::attributes, IN_ATTRIB},    {FileChange::lost, IN_Q_OVERFLOW},
};

}  // namespace

Result<FolderWatch> FolderWatch::create() {
    Fd descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (!descriptor) return fail_errno("cannot watch files");
    return FolderWatch(std::move(descriptor));
}

Result<int> FolderWatch::add(const Path& path, FileChange changes, Symlink symlink) {
    std::uint32_t mask = symlink == Symlink::follow ? 0 : IN_DONT_FOLLOW;
    for (const auto& [change, bits] : inotify_bits) mask |= FileEvent{.changes = changes}.has(change) ? bits : 0;
    const int watch = inotify_add_watch(descriptor_.get(), path.c_str(), mask);
    if (watch < 0) return fail_errno("cannot watch {}", path.native());
    return watch;
}

void FolderWatch::remove(int watch) {
    inotify_rm_watch(descriptor_.get(), watch);
}

std::vector<FileEvent> FolderWatch::take_events() {
    alignas(inotify_event) std::array<char, 16384> buffer;
    const std::size_t count = read_some(descriptor_, buffer).value_or(0);
    std::vector<FileEvent> events;
    for (std::size_t at = 0; at < count;) {
        const auto* raw = reinterpret_cast<const inotify_event*>(&buffer[at]);
        FileEvent event{
            .watch = raw->wd, .name = raw->len > 0 ? raw->name : "", .is_directory = (raw->mask & IN_ISDIR) != 0};
        for (const auto& [change, bits] : inotify_bits) {
            if ((raw->mask & bits) != 0) event.changes = event.changes | change;
        }
        events.push_back(std::move(event));
        at += sizeof(inotify_event) + raw->len;
    }
    return events;
}

}  // namespace holdfast
