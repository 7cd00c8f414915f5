// Files in a project's directory. Applications can write there too, so no symlink in it is ever followed.
#include "client/adapters/net/transfer.h"

#include "api/base/text.h"
#include "client/core/model/file.h"
#include "client/core/model/file_rules.h"

namespace holdfast {
namespace {

// Unlike open_regular, it gives a hard link an error of its own: an upload waits for that, and does not give up.
Result<OpenFile> open_plain(const DirectoryEntry& entry, Open how) {
    const std::string name = printable(entry.name);
    Result<Fd> file = open_entry(entry.directory, entry.name, how);
    const Result<FileInfo> info = file ? file_info(*file) : link_info(entry.directory, entry.name);
    if (info && info->is_symlink()) return fail(ErrorKind::not_a_regular_file, "{} is a link", name);
    if (!file || !info) return file ? fail(info) : fail(file);
    if (!info->is_regular()) return fail(ErrorKind::not_a_regular_file, "{} is not a plain file", name);
    if (info->links > 1) return fail(ErrorKind::other, "{} is a hard link", name);
    return OpenFile{std::move(*file), info->bytes};
}

}  // namespace

Status ProjectFiles::check_names() const {
    if (split(name_, '/').front() == parts_directory)
        return fail("the file name \"{}\" is reserved for unfinished downloads", printable(name_));
    return check_file_name(project_).and_then([&] { return check_file_name(name_); });
}

Result<DirectoryEntry> ProjectFiles::find(Copy copy, bool create) const {
    if (const Status allowed = check_names(); !allowed) return fail(allowed);
    if (const Status made = create ? make_directories(directory_) : Status(); !made) return fail(made);
    const auto directory = open_file(directory_, Open::read | Open::directory);
    if (!directory) return fail(directory);
    const std::string part = fmt::format("{}/{}", parts_directory, copy == Copy::part ? name_ : parts_directory);
    return find_entry(*directory, copy == Copy::finished ? name_ : part,
                      create ? Parents::create_and_sync : Parents::existing);
}

Result<OpenFile> ProjectFiles::read(Copy copy) const {
    const auto entry = find(copy, false);
    return entry ? open_plain(*entry, Open::read) : fail(entry);
}

Result<OpenFile> ProjectFiles::append(Copy copy) const {
    const auto entry = find(copy, true);
    if (!entry) return fail(entry);
    if (const auto info = link_info(entry->directory, entry->name); info && (!info->is_regular() || info->links != 1))
        (void)remove_tree(entry->directory, entry->name);
    return open_plain(*entry, Open::write | Open::create | Open::append);
}

void ProjectFiles::remove(Copy copy) const {
    if (const auto entry = find(copy, false)) (void)unlink_entry(entry->directory, entry->name);
}

Status ProjectFiles::finish(Copy copy) const {
    const auto from = find(copy, false);
    if (!from) return fail(from);
    const auto to = find(Copy::finished, true);
    if (!to) return fail(to);
    Status placed = rename_entry(from->directory, from->name, to->directory, to->name);
    if (placed) placed = sync_file(to->directory);
    return placed ? placed : fail_system(placed.error(), fmt::format("cannot put {} in place", printable(name_)));
}

}  // namespace holdfast
