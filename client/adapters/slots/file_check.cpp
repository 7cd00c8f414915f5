// Checks that a task's programs and inputs are still what the project sent.

#include "client/adapters/slots/directories.h"
#include "client/adapters/slots/file_md5.h"
#include "client/adapters/slots/slot_layout.h"

namespace holdfast {
namespace {

constexpr std::size_t most_remembered = 10'000;

bool can_be_checked(const FileSpec& spec) {
    return !spec.md5.empty() || !spec.signature.empty();
}

// Follows symlinks, since a volunteer may keep a large file elsewhere. That is safe, as the file is only hashed.
Result<Fd> open_to_check(const Path& path) {
    Result<Fd> file = open_file(path, Open::read | Open::no_wait);
    const Result<FileInfo> info = file ? file_info(*file) : fail(file);
    if (!info || !info->is_regular()) return fail("{} is not a regular file", to_utf8(path));
    return file;
}

bool is_intact(const Fd& file, const FileSpec& spec, const std::string& key) {
    const Result<std::string> md5 = file_md5(file);
    return md5 && (spec.md5.empty() ? check_signature(*md5, spec.signature, key).has_value() : *md5 == spec.md5);
}

// A missing file is not damaged: an application may remove its input, and the next start puts it back.
bool is_damaged(const Path& path, const FileSpec& spec, const std::string& key) {
    const Result<Fd> file = open_to_check(path);
    return file && !is_intact(*file, spec, key);
}

Status try_writing_in(const Fd& directory, const std::string& name) {
    if (Status cleared = remove_tree(directory, name); !cleared) return cleared;
    const Result<Fd> file = open_regular(directory, name, Open::write | Open::create | Open::exclusive);
    if (!file) return fail(file);
    (void)unlink_entry(directory, name);
    return write_all(*file, std::string(4096, 'x'));  // a shorter file may fit in its inode
}

}  // namespace

std::vector<std::string> FileCheck::changed_programs(const SlotPlan& plan) {
    std::vector<std::string> changed;
    for (const SlotFile& program : plan.programs) {
        if (!can_be_checked(program.spec) || !check_file_name(program.ref.file_name)) continue;
        const Path path = project_path(data_, plan.project_directory) / program.ref.file_name;
        const Result<Fd> file = open_to_check(path);
        if (!file) continue;  // preparing the slot reports that
        const FileInfo info = file_info(*file).value_or(FileInfo());
        const std::string stamp =
            fmt::format("{} {} {} {}", info.identity.number, info.bytes, info.modified.count(), program.spec.md5);
        if (const std::lock_guard lock(mutex_); checked_[path] == stamp) continue;
        if (!is_intact(*file, program.spec, plan.code_sign_key)) {
            changed.push_back(program.ref.file_name);
            continue;
        }
        const std::lock_guard lock(mutex_);
        if (checked_.size() > most_remembered) checked_.clear();
        checked_[path] = stamp;
    }
    return changed;
}

Result<std::vector<std::string>> FileCheck::damaged_files(const SlotPlan& plan) {
    const Path slot_directory = slot_path(data_, plan.slot);
    const Result<Fd> slot = open_slot(slot_directory);
    if (!slot) return fail(slot);
    if (const Status written = try_writing(data_, plan, *slot); !written) return fail(written);

    std::vector<std::string> damaged;
    const auto check = [&](const SlotFile& file, const std::string& copy_name) {
        if (!can_be_checked(file.spec) || !check_file_name(file.ref.file_name)) return;
        const Path original = project_path(data_, plan.project_directory) / file.ref.file_name;
        const bool bad_original = is_damaged(original, file.spec, plan.code_sign_key);
        // An application may change its own copy of anything but a program.
        const bool is_program = file.ref.main_program || file.spec.executable;
        const bool bad_copy = !copy_name.empty() && (bad_original || is_program) &&
                              is_damaged(slot_directory / copy_name, file.spec, plan.code_sign_key);
        if (const Result<DirectoryEntry> place = find_checked_entry(*slot, copy_name, Parents::existing);
            bad_copy && place)
            (void)remove_tree(place->directory, place->name);
        if (bad_original || bad_copy) damaged.push_back(file.ref.file_name);
    };
    for (const SlotFile& file : plan.programs) check(file, file.ref.copy ? file.ref.slot_name() : "");
    for (const SlotFile& file : plan.inputs) check(file, is_copied(plan, file) ? name_in_slot(plan, file) : "");
    return damaged;
}

Status try_writing(const Path& data_directory, const SlotPlan& plan, const Fd& slot) {
    const std::string name = fmt::format("holdfast_write_test_{}", plan.slot);
    if (Status written = try_writing_in(slot, name); !written) return written;
    const Result<Fd> project =
        open_file(project_path(data_directory, plan.project_directory), Open::read | Open::directory);
    const Status written = project ? try_writing_in(*project, name) : Status();
    // Other errors there are caused by a task, and show when its outputs are collected.
    const ErrorKind kind = written ? ErrorKind::none : written.error().kind;
    return kind == ErrorKind::no_space || kind == ErrorKind::read_only || kind == ErrorKind::io ? written : Status();
}

}  // namespace holdfast
