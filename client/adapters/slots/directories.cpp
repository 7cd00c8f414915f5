#include "client/adapters/slots/directories.h"

#include "client/core/model/file.h"

namespace holdfast {
namespace {

Status make_usable_directory(const Path& path) {
    if (Status made = make_directories(path); !made) return made;
    for (const Permission needed : {Permission::read, Permission::write, Permission::execute}) {
        if (!check_access(path, needed)) (void)set_mode(path, 0755);
    }
    return {};
}

}  // namespace

Result<Fd> open_slot(const Path& path) {
    (void)remove_file(path);  // a symlink or a file in its place; a directory stays
    return make_usable_directory(path).and_then([&] { return open_directory(path); });
}

Result<Fd> open_new_slot(const Path& path) {
    if (remove_empty_directory(path) || !entry_exists(path)) return open_slot(path);
    Status removed = open_slot(path).and_then(empty_directory);
    if (!removed) return fail(removed);
    removed = remove_empty_directory(path);
    // One that is a mount point has to stay.
    return removed || removed.error().kind == ErrorKind::busy ? open_slot(path) : fail(removed);
}

Result<Fd> open_project(const Path& path) {
    return make_usable_directory(path).and_then([&] { return open_file(path, Open::read | Open::directory); });
}

Result<DirectoryEntry> find_checked_entry(const Fd& root, const std::string& relative, Parents parents) {
    return check_file_name(relative).and_then([&] { return find_entry(root, relative, parents); });
}

}  // namespace holdfast
