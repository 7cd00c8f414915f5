// Walks to a file one directory at a time.
#include "client/adapters/net/project_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/base/text.h"
#include "api/os/posix/error.h"
#include "client/core/model/file.h"
#include "client/core/model/file_rules.h"

namespace holdfast {
namespace {

// O_NONBLOCK keeps a named pipe from holding up the open.
Result<OpenFile> open_plain(const Fd& directory, const std::string& name, int flags) {
    OpenFile file{Fd(::openat(directory.get(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644))};
    struct stat facts{};
    if (!file.fd && errno == ELOOP) return fail(ErrorKind::not_a_regular_file, "{} is a link", printable(name));
    if (!file.fd || ::fstat(file.fd.get(), &facts) != 0) return fail_errno("cannot open {}", printable(name));
    if (!S_ISREG(facts.st_mode)) return fail(ErrorKind::not_a_regular_file, "{} is not a plain file", printable(name));
    if (facts.st_nlink > 1) return fail(ErrorKind::other, "{} is a hard link", printable(name));
    file.bytes = facts.st_size;
    return file;
}

}  // namespace

Result<ProjectFiles> ProjectFiles::locate(const Path& data_directory, const std::string& project,
                                          const std::string& name) {
    for (const std::string* each : {&project, &name}) {
        if (const Status allowed = check_file_name(*each); !allowed) return fail(allowed);
    }
    if (split(name, '/').front() == parts_directory) {
        return fail("the file name \"{}\" is reserved for unfinished downloads", printable(name));
    }
    return ProjectFiles(data_directory / "projects" / project, name);
}

Result<ProjectFiles::Entry> ProjectFiles::find(Copy copy, bool create) const {
    if (const Status made = create ? make_directories(directory_) : Status(); !made) return fail(made);
    auto directory = open_file(directory_, Open::read | Open::directory);
    if (!directory) return fail(directory);
    auto steps = split(copy == Copy::unpacked ? parts_directory : name_, '/');
    if (copy != Copy::finished) steps.insert(steps.begin(), parts_directory);
    Entry entry{std::move(*directory), std::string(steps.back())};
    steps.pop_back();
    for (const std::string_view view : steps) {
        const std::string step(view);
        if (create && ::mkdirat(entry.directory.get(), step.c_str(), 0755) == 0) ::fsync(entry.directory.get());
        Fd next(::openat(entry.directory.get(), step.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!next) return fail_errno("cannot enter {} in the project's directory", printable(step));
        entry.directory = std::move(next);
    }
    return entry;
}

Result<OpenFile> ProjectFiles::read(Copy copy) const {
    const auto entry = find(copy, false);
    if (!entry) return fail(entry);
    return open_plain(entry->directory, entry->name, O_RDONLY);
}

Result<OpenFile> ProjectFiles::append(Copy copy) const {
    const auto entry = find(copy, true);
    if (!entry) return fail(entry);
    struct stat facts{};
    if (::fstatat(entry->directory.get(), entry->name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
        (!S_ISREG(facts.st_mode) || facts.st_nlink != 1)) {
        ::unlinkat(entry->directory.get(), entry->name.c_str(), S_ISDIR(facts.st_mode) ? AT_REMOVEDIR : 0);
    }
    return open_plain(entry->directory, entry->name, O_WRONLY | O_CREAT | O_APPEND);
}

void ProjectFiles::remove(Copy copy) const {
    if (const auto entry = find(copy, false)) ::unlinkat(entry->directory.get(), entry->name.c_str(), 0);
}

Status ProjectFiles::finish(Copy copy) const {
    const auto from = find(copy, false);
    if (!from) return fail(from);
    const auto to = find(Copy::finished, true);
    if (!to) return fail(to);
    if (::renameat(from->directory.get(), from->name.c_str(), to->directory.get(), to->name.c_str()) != 0 ||
        ::fsync(to->directory.get()) != 0) {
        return fail_errno("cannot put {} in place", printable(name_));
    }
    return {};
}

}  // namespace holdfast
