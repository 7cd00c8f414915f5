#include "client/adapters/supervision/task_exit.h"

#include <ctime>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/channel/slot_files.h"
#include "api/os/posix/files.h"

namespace holdfast {
namespace {

std::string boot_id() {
    return read_file("/proc/sys/kernel/random/boot_id").value_or("");
}

// For a slot taken over from the stock client. It is second best, since the clock may have been set meanwhile.
bool is_newer_than_boot(const Path& path) {
    struct stat facts{};
    timespec up{};
    return lstat(path.c_str(), &facts) == 0 && clock_gettime(CLOCK_BOOTTIME, &up) == 0 &&
           facts.st_mtime >= std::time(nullptr) - up.tv_sec;
}

// The application may have left anything under any of the names, and opening a device can have effects.
Status flush_along(Fd directory, const Path& relative) {
    for (const Path& name : relative) {
        struct stat facts{};
        if (fstatat(directory.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)))
            return {};
        Fd next(openat(directory.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
        if (!next) return fail_errno("cannot open {}", relative.native());
        if (fsync(next.get()) != 0) return fail_errno("cannot flush {}", relative.native());
        directory = std::move(next);
    }
    return {};
}

// An output lies in the slot, or in ../../projects/NAME, up to which links are the user's own.
Status flush_output(const Path& slot, const Path& output) {
    constexpr int parts_to_project = 4;
    Path root = slot;
    Path rest = ".";
    int skipped = output.native().starts_with("../") ? parts_to_project : 0;
    for (const Path& part : output) (skipped-- > 0 ? root : rest) /= part;
    Result<Fd> directory = open_file(root, O_RDONLY | O_DIRECTORY);
    return directory ? flush_along(std::move(*directory), rest) : Status();
}

}  // namespace

Status mark_boot(const Path& slot) {
    const Result<Fd> file = open_regular(slot / boot_mark, Open::write | Open::create | Open::exclusive);
    return file ? write_all(*file, boot_id()) : fail(file);
}

Status flush_finished(const Path& slot, const std::vector<Path>& outputs) {
    if (read_finish_status(slot) != 0) return {};
    for (const Path& output : outputs) {
        if (Status flushed = flush_output(slot, output); !flushed) return flushed;
    }
    // The slot names outputs too, so it is flushed both before and after the mark.
    if (Status flushed = sync_path(slot); !flushed) return flushed;
    const Result<Fd> mark = open_regular(slot / flushed_mark, Open::write | Open::create);
    return mark ? sync_path(slot) : fail(mark);
}

bool is_finish_sound(const Path& slot, bool end_recorded) {
    if (open_regular(slot / flushed_mark, Open::read)) return true;
    const Result<Fd> file = open_regular(slot / boot_mark, Open::read);
    if (!file) return is_newer_than_boot(slot / slot_file::finish);
    const std::string boot = read_part(*file, 0, 100);
    return end_recorded && !boot.empty() && boot == boot_id();
}

}  // namespace holdfast
