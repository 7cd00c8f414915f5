// The parts of directory.h that need Linux's own calls.
#include "api/os/directory.h"

#include <sys/sendfile.h>
#include <unistd.h>

#include "api/base/text.h"
#include "api/os/posix/files.h"

namespace holdfast {
namespace {

Status copy_contents(const Fd& source, const Fd& target) {
    constexpr std::size_t most = std::size_t{1} << 30;
    off_t offset = 0;
    // The first shares blocks where the file system can. The second also works between file systems.
    while (::copy_file_range(source.get(), &offset, target.get(), nullptr, most, 0) > 0) {
    }
    for (;;) {
        const ssize_t count = ::sendfile(target.get(), source.get(), &offset, most);
        if (count == 0) return {};
        if (count < 0 && errno != EINTR) return fail_errno("cannot copy");
    }
}

}  // namespace

Status copy_into(const Fd& source, const Fd& directory, const std::string& name, unsigned mode) {
    const std::string aside = ".copying~";
    if (Status removed = remove_tree(directory, aside); !removed) return removed;
    const Result<Fd> copy = open_regular(directory, aside, Open::write | Open::create | Open::exclusive);
    Status status = copy ? copy_contents(source, *copy) : fail(copy);
    if (status) status = set_mode(*copy, mode);
    if (status) status = sync_file(*copy);
    if (status) status = rename_entry(directory, aside, directory, name);
    if (status) return status;
    (void)unlink_entry(directory, aside);
    return fail_system(status.error(), "cannot copy " + printable(name));
}

Result<Fd> open_unnamed_file(const Path& directory) {
    return open_file(directory, O_RDWR | O_TMPFILE, 0600);
}

}  // namespace holdfast
