#include "client/process/slot_layout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/channel/slot_files.h"
#include "client/process/directories.h"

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

// Links count here: a volunteer may keep a large file, or a program of their own, somewhere else.
std::vector<std::string> missing_files(const Path& project, const SlotPlan& plan) {
    std::vector<std::string> missing;
    for (const auto* files : {&plan.programs, &plan.inputs}) {
        for (const SlotFile& file : *files) {
            struct stat facts{};
            const bool sound = stat((project / file.ref.file_name).c_str(), &facts) == 0 && S_ISREG(facts.st_mode) &&
                               (file.spec.bytes <= 0 || file.spec.bytes == static_cast<double>(facts.st_size));
            if (!sound && std::count(missing.begin(), missing.end(), file.ref.file_name) == 0) {
                missing.push_back(file.ref.file_name);
            }
        }
    }
    return missing;
}

class Furnisher {
public:
    Furnisher(const SlotPlan& plan, Path project, Fd slot)
        : plan_(plan), project_(std::move(project)), slot_(std::move(slot)) {}

    Status run(bool fresh) const {
        const Result<Fd> project = open_file(project_, O_RDONLY | O_DIRECTORY);
        if (!project) return fail(project);
        Status done = fresh ? empty_directory(slot_) : Status();
        for (const SlotFile& file : plan_.programs) {
            if (done) done = add(file, file.ref.slot_name(), file.ref.copy);
        }
        for (const SlotFile& file : plan_.inputs) {
            if (done) done = add(file, name_in_slot(plan_, file), is_copied(plan_, file));
        }
        for (const SlotFile& file : plan_.outputs) {
            if (done && fresh) done = remove_project_file(*project, file.ref.file_name);
            if (done) done = add_output(*project, file);
        }
        return done;
    }

private:
    Status add(const SlotFile& file, const std::string& name, bool copy) const {
        const Path source = project_ / file.ref.file_name;
        const bool executable = file.spec.executable || file.ref.main_program;
        // If this fails, so does the start, and says why.
        if (executable && access(source.c_str(), X_OK) != 0) chmod(source.c_str(), 0755);
        const Result<Place> place = find_place(slot_, name, Parents::create);
        if (!place) return fail(place);
        if (!copy) return add_link(file, *place);
        if (faccessat(place->directory.get(), place->name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) return {};
        const Result<Fd> original = open_file(source, O_RDONLY | O_NONBLOCK);
        if (!original) return fail(original);
        return copy_to(*original, *place, executable ? 0755 : 0644);
    }

    Status add_output(const Fd& project, const SlotFile& file) const {
        const Result<Place> target = find_place(project, file.ref.file_name, Parents::create);
        if (!target) return fail(target);
        const Result<Place> place = find_place(slot_, name_in_slot(plan_, file), Parents::create);
        if (!place) return fail(place);
        return is_copied(plan_, file) ? Status() : add_link(file, *place);
    }

    // Link files are not flushed, so a power cut can leave an empty one. Anything else that is there stays.
    Status add_link(const SlotFile& file, const Place& place) const {
        const int directory = place.directory.get();
        struct stat facts{};
        if (fstatat(directory, place.name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0) {
            if (!S_ISREG(facts.st_mode) || facts.st_size > 0) return {};
            unlinkat(directory, place.name.c_str(), 0);
        }
        const Result<Fd> link = open_regular(place.directory, place.name, O_WRONLY | O_CREAT | O_EXCL);
        if (!link) return fail(link);
        const Status written = write_all(*link, link_file_text(plan_.project_directory, file.ref.file_name));
        if (written) return {};
        unlinkat(directory, place.name.c_str(), 0);
        return fail_system(written.error().system_code, "cannot write " + place.name);
    }

    const SlotPlan& plan_;
    Path project_;
    Fd slot_;
};

Status furnish(const Path& data_directory, const SlotPlan& plan, bool fresh) {
    const Path project = project_path(data_directory, plan.project_directory);
    if (Status made = make_directories(project); !made) return made;
    Result<Fd> directory = open_own_slot(slot_path(data_directory, plan.slot));
    if (!directory) return fail(directory);
    return Furnisher(plan, project, std::move(*directory)).run(fresh);
}

}  // namespace

std::string name_in_slot(const SlotPlan& plan, const SlotFile& file) {
    return plan.file_prefix.empty() ? file.ref.slot_name() : plan.file_prefix + "/" + file.ref.slot_name();
}

bool is_copied(const SlotPlan& plan, const SlotFile& file) {
    return file.ref.copy || !plan.file_prefix.empty();
}

Prepared prepare_slot(const Path& data_directory, const SlotPlan& plan, bool fresh) {
    Prepared prepared;
    Status done = check_names(plan);
    if (done) prepared.missing = missing_files(project_path(data_directory, plan.project_directory), plan);
    if (done && prepared.missing.empty()) done = furnish(data_directory, plan, fresh);
    if (!done) prepared.error = fmt::format("cannot prepare slot {}: {}", plan.slot, done.error().message);
    return prepared;
}

Status remove_project_file(const Fd& project, const std::string& name) {
    for (const std::string& relative : {name, fmt::format("{}/{}", parts_directory, name)}) {
        const Result<Place> place = find_place(project, relative, Parents::existing);
        if (!place && place.error().system_code == ENOENT) continue;
        if (!place) return fail(place);
        if (Status removed = remove_entry(place->directory, place->name); !removed) return removed;
    }
    return {};
}

}  // namespace holdfast
