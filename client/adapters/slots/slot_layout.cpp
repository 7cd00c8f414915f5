#include "client/adapters/slots/slot_layout.h"

#include <algorithm>

#include "api/channel/slot_files.h"
#include "client/adapters/slots/directories.h"
#include "client/core/model/file_rules.h"

namespace holdfast {
namespace {

Status check_names(const SlotPlan& plan) {
    Status safe = check_file_name(plan.project_directory);
    for (const auto* files : {&plan.programs, &plan.inputs, &plan.outputs}) {
        for (const SlotFile& file : *files) {
            if (safe) safe = check_file_name(file.ref.file_name);
        }
    }
    return safe;
}

// Follows no symlink, since an earlier task may have replaced the file by one that leads to a secret.
Result<Fd> open_in_project(const Fd& project, const SlotFile& file) {
    const Result<DirectoryEntry> place = find_checked_entry(project, file.ref.file_name, Parents::existing);
    return place ? open_regular(place->directory, place->name, Open::read) : fail(place);
}

// A symlink will do unless the file is to be copied: a volunteer may keep a large file or a program somewhere else.
bool is_available(const Path& project_directory, const Fd& project, const SlotFile& file, bool copied) {
    const Result<FileInfo> info = file_info(project_directory / file.ref.file_name);
    return info && info->is_regular() &&
           (file.spec.bytes <= 0 || file.spec.bytes == static_cast<double>(info->bytes)) &&
           (!copied || open_in_project(project, file));
}

std::vector<std::string> missing_files(const Path& project_directory, const Fd& project, const SlotPlan& plan) {
    std::vector<std::string> missing;
    const auto check = [&](const SlotFile& file, bool copied) {
        const std::string& name = file.ref.file_name;
        if (!is_available(project_directory, project, file, copied) && std::ranges::count(missing, name) == 0) {
            missing.push_back(name);
        }
    };
    for (const SlotFile& file : plan.programs) check(file, file.ref.copy);
    for (const SlotFile& file : plan.inputs) check(file, is_copied(plan, file));
    return missing;
}

class SlotBuilder {
public:
    SlotBuilder(const SlotPlan& plan, const Fd& project, Fd slot)
        : plan_(plan), project_(project), slot_(std::move(slot)) {}

    Status run(bool fresh) const {
        Status done;
        // Failing to empty the last task's TMPDIR is no reason not to run.
        if (fresh) static_cast<void>(remove_project_file(project_, temporary_directory(plan_.slot)));
        for (const SlotFile& file : plan_.programs) {
            if (done) done = add(file, file.ref.slot_name(), file.ref.copy);
        }
        for (const SlotFile& file : plan_.inputs) {
            if (done) done = add(file, name_in_slot(plan_, file), is_copied(plan_, file));
        }
        for (const SlotFile& file : plan_.outputs) {
            if (done && fresh) done = remove_project_file(project_, file.ref.file_name);
            if (done) done = add_output(file);
        }
        return done;
    }

private:
    // If this fails, so does the start, and says why.
    void make_executable(const SlotFile& file) const {
        const Result<Fd> program = open_in_project(project_, file);
        if (program && (file_info(*program).value_or(FileInfo()).mode & 0100) == 0) (void)set_mode(*program, 0755);
    }

    Status add(const SlotFile& file, const std::string& name, bool copy) const {
        const bool executable = file.spec.executable || file.ref.main_program;
        if (executable) make_executable(file);
        const Result<DirectoryEntry> place = find_checked_entry(slot_, name, Parents::create);
        if (!place) return fail(place);
        if (!copy) return add_link_file(file, *place);
        if (link_info(place->directory, place->name)) return {};
        const Result<Fd> original = open_in_project(project_, file);
        if (!original) return fail(original);
        return copy_into(*original, place->directory, place->name, executable ? 0755 : 0644);
    }

    Status add_output(const SlotFile& file) const {
        const Result<DirectoryEntry> target = find_checked_entry(project_, file.ref.file_name, Parents::create);
        if (!target) return fail(target);
        const Result<DirectoryEntry> place = find_checked_entry(slot_, name_in_slot(plan_, file), Parents::create);
        if (!place) return fail(place);
        return is_copied(plan_, file) ? Status() : add_link_file(file, *place);
    }

    // Link files are not fsynced, so a power cut can leave an empty one. Anything else that is there stays.
    Status add_link_file(const SlotFile& file, const DirectoryEntry& place) const {
        if (const Result<FileInfo> info = link_info(place.directory, place.name)) {
            if (!info->is_regular() || info->bytes > 0) return {};
            (void)unlink_entry(place.directory, place.name);
        }
        const Result<Fd> link = open_regular(place.directory, place.name, Open::write | Open::create | Open::exclusive);
        if (!link) return fail(link);
        const Status written = write_all(*link, link_file_text(plan_.project_directory, file.ref.file_name));
        if (written) return {};
        (void)unlink_entry(place.directory, place.name);
        return fail_system(written.error(), "cannot write " + place.name);
    }

    const SlotPlan& plan_;
    const Fd& project_;
    Fd slot_;
};

}  // namespace

std::string name_in_slot(const SlotPlan& plan, const SlotFile& file) {
    return plan.file_prefix.empty() ? file.ref.slot_name() : plan.file_prefix + "/" + file.ref.slot_name();
}

bool is_copied(const SlotPlan& plan, const SlotFile& file) {
    return file.ref.copy || !plan.file_prefix.empty();
}

std::vector<Path> output_places(const SlotPlan& plan) {
    std::vector<Path> places;
    places.reserve(plan.outputs.size());
    for (const SlotFile& file : plan.outputs) {
        places.emplace_back(is_copied(plan, file) ? name_in_slot(plan, file)
                                                  : path_from_slot(plan.project_directory, file.ref.file_name));
    }
    return places;
}

Prepared prepare_slot(const Path& data_directory, const SlotPlan& plan, bool fresh) {
    const Path project_directory = project_path(data_directory, plan.project_directory);
    const Result<Fd> project = check_names(plan).and_then([&] { return open_project(project_directory); });
    Prepared prepared;
    if (project) prepared.missing = missing_files(project_directory, *project, plan);
    if (!prepared.missing.empty()) return prepared;
    Result<Fd> slot =
        project ? (fresh ? open_new_slot : open_slot)(slot_path(data_directory, plan.slot)) : fail(project);
    const Status done = slot ? SlotBuilder(plan, *project, std::move(*slot)).run(fresh) : fail(slot);
    if (done) return prepared;
    prepared.error = fmt::format("cannot prepare slot {}: {}", plan.slot, done.error().message);
    prepared.error_kind = done.error().kind;
    return prepared;
}

Status remove_project_file(const Fd& project, const std::string& name) {
    for (const std::string& relative : {name, fmt::format("{}/{}", parts_directory, name)}) {
        const Result<DirectoryEntry> place = find_checked_entry(project, relative, Parents::existing);
        // With a link or a file in place of its directory, there is no such file of ours.
        if (!place && (place.error().kind == ErrorKind::not_found || place.error().kind == ErrorKind::not_a_directory))
            continue;
        if (!place) return fail(place);
        if (Status removed = remove_tree(place->directory, place->name); !removed) return removed;
    }
    return {};
}

}  // namespace holdfast
