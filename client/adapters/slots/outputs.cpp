#include "client/adapters/slots/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "api/channel/slot_files.h"
#include "api/os/file_info.h"
#include "api/os/files.h"
#include "api/os/posix/error.h"
#include "client/adapters/slots/directories.h"
#include "client/adapters/slots/file_check.h"
#include "client/adapters/slots/slot_layout.h"
#include "client/adapters/supervision/linux/finish_file.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast {
namespace {

constexpr std::int64_t most_stderr_bytes = std::int64_t{63} << 10;

Result<std::string> md5_of(const Fd& file, const std::string& name) {
    Md5 hash;
    const auto add = [&](std::string_view block) {
        hash.update(block);
        return true;
    };
    if (const auto read = read_through(file, add); !read) return fail_system(read.error(), "cannot read " + name);
    return hash.finish();
}

bool compress_file(const Fd& source, const Fd& target) {
    Fd copy(fcntl(target.get(), F_DUPFD_CLOEXEC, 0));
    std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(copy.get(), "wb"), gzclose);
    if (!stream) return false;
    copy.release();
    const auto add = [&](std::string_view block) {
        return gzwrite(stream.get(), block.data(), static_cast<unsigned>(block.size())) > 0;
    };
    return read_through(source, add).value_or(false) && gzclose(stream.release()) == Z_OK && fsync(target.get()) == 0;
}

bool exists(const Fd& directory, const std::string& name) {
    return faccessat(directory.get(), name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

bool is_regular(const Place& place) {
    struct stat facts{};
    return fstatat(place.directory.get(), place.name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(facts.st_mode);
}

// What the application did to its files, as against what is wrong with our disk or our limits.
bool is_applications_doing(const Error& error) {
    using enum ErrorKind;
    return is_one_of(error.kind, {none, not_found, not_a_directory, not_a_regular_file, denied, is_a_directory,
                                  not_empty, exists, name_too_long});
}

// One output on its way into the project's directory.
class Output {
public:
    Output(const Fd& slot, const Fd& project, const SlotFile& file, Place target)
        : slot_(slot),
          project_(project),
          file_(file),
          target_(std::move(target)),
          packed_mark_("holdfast_packed_" + md5_hex(file.ref.file_name)) {}

    Status move_from(const std::string& name_in_slot) const {
        const Result<Place> source = find_place(slot_, name_in_slot, Parents::existing);
        if (!source) return is_applications_doing(source.error()) ? Status() : fail(source);
        if (!is_regular(*source)) return {};
        if (Status cleared = remove_entry(target_.directory, target_.name); !cleared) return cleared;
        const int from = source->directory.get();
        if (faccessat(from, ".", W_OK, 0) != 0) fchmod(from, 0755);
        if (renameat(from, source->name.c_str(), target_.directory.get(), target_.name.c_str()) == 0) return {};
        if (errno != EXDEV) return fail_errno("cannot move {}", name_in_slot);
        const Result<Fd> original = open_ours(*source);
        if (!original) return fail(original);
        if (Status copied = copy_to(*original, target_, 0644); !copied) return copied;
        if (fsync(target_.directory.get()) != 0) return fail_errno("cannot flush {}", file_.ref.file_name);
        return remove_entry(source->directory, source->name);
    }

    Status add_to(Collected& collected) const {
        const std::string& name = file_.ref.file_name;
        if (!is_regular(target_)) {
            const bool odd = exists(target_.directory, target_.name);
            if (!file_.ref.optional) {
                collected.faults.push_back({name, exit_code::output_absent,
                                            odd ? "the output is not an ordinary file" : "the output was not written"});
            }
            return {};
        }
        if (faccessat(target_.directory.get(), target_.name.c_str(), R_OK, 0) != 0) {
            fchmodat(target_.directory.get(), target_.name.c_str(), 0600, AT_SYMLINK_NOFOLLOW);
        }
        Result<Fd> file = open_alone();
        if (!file) return fail(file);
        const auto bytes = static_cast<double>(size_of(*file));
        const bool packed = file_.spec.gzip_when_done && exists(slot_, packed_mark_);
        if (!packed && file_.spec.max_bytes > 0 && bytes > file_.spec.max_bytes) {
            collected.faults.push_back({name, exit_code::output_too_big,
                                        fmt::format("the output has {:.0f} bytes, and the project allows {:.0f}", bytes,
                                                    file_.spec.max_bytes)});
            return {};
        }
        if (file_.spec.gzip_when_done) file = pack(*file, packed);
        if (!file) return fail(file);
        const Result<std::string> md5 = md5_of(*file, name);
        if (!md5) return fail(md5);
        if (fsync(file->get()) != 0 || fsync(target_.directory.get()) != 0) return fail_errno("cannot flush {}", name);
        collected.outputs.push_back({name, static_cast<double>(size_of(*file)), *md5});
        return {};
    }

private:
    // An application may link an output into place. A link to anything else could be to a secret.
    Result<Fd> open_ours(const Place& place) const {
        if (Result<Fd> plain = open_regular(place.directory, place.name, Open::read);
            plain || plain.error().kind != ErrorKind::not_a_regular_file)
            return plain;
        Fd file(openat(place.directory.get(), place.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        struct stat facts{};
        if (!file || fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode))
            return fail("the output is not an ordinary file");
        if (is_named_elsewhere(file, slot_, project_))
            return fail("the output is a hard link to a file outside the task's directories");
        return file;
    }

    // Only a file with one name is uploaded, so one with several is replaced by a copy.
    Result<Fd> open_alone() const {
        if (Result<Fd> plain = open_regular(target_.directory, target_.name, Open::read)) return plain;
        const Result<Fd> linked = open_ours(target_);
        if (!linked) return fail(linked);
        if (const Status copied = copy_to(*linked, target_, 0644); !copied) return fail(copied);
        return open_regular(target_.directory, target_.name, Open::read);
    }

    // Its content cannot tell whether a file has been packed, since an output may be gzip data to begin with.
    // So a mark in the slot says that the packed file is complete, before that takes the output's name.
    Result<Fd> pack(const Fd& plain, bool marked) const {
        const std::string aside = fmt::format(".{:.200}.packed~", target_.name);
        const int directory = target_.directory.get();
        if (!marked) {
            if (const Status cleared = remove_entry(target_.directory, aside); !cleared) return fail(cleared);
            const Result<Fd> packed =
                open_regular(target_.directory, aside, Open::write | Open::create | Open::exclusive);
            if (!packed || !compress_file(plain, *packed) || fsync(directory) != 0) {
                const Failure failure = fail_errno("cannot compress {}", file_.ref.file_name);
                unlinkat(directory, aside.c_str(), 0);
                return failure;
            }
            const Result<Fd> mark = open_regular(slot_, packed_mark_, Open::write | Open::create);
            if (!mark) return fail(mark);
        }
        if (fsync(slot_.get()) != 0 ||
            (renameat(directory, aside.c_str(), directory, target_.name.c_str()) != 0 && errno != ENOENT)) {
            return fail_errno("cannot compress {}", file_.ref.file_name);
        }
        return open_regular(target_.directory, target_.name, Open::read);
    }

    const Fd& slot_;
    const Fd& project_;
    const SlotFile& file_;
    Place target_;
    std::string packed_mark_;
};

Status collect_output(const Fd& project, const Fd& slot, const SlotPlan& plan, const SlotFile& file,
                      Collected& collected) {
    Result<Place> target = find_place(project, file.ref.file_name, Parents::create);
    if (!target) return fail(target);
    const Output output(slot, project, file, std::move(*target));
    const Status moved = is_copied(plan, file) ? output.move_from(name_in_slot(plan, file)) : Status();
    return moved ? output.add_to(collected) : moved;
}

// The directories above an output, which may be as new as it is.
Status flush_parents(const Fd& project, const std::string& name) {
    for (Path path = Path(name).parent_path(); !path.empty(); path = path.parent_path()) {
        const Result<Place> place = find_place(project, path, Parents::existing);
        if (place && fsync(place->directory.get()) != 0) return fail_errno("cannot flush the directory of {}", name);
    }
    return {};
}

Status collect_outputs(const Path& data_directory, const Fd& slot, const SlotPlan& plan, Collected& collected) {
    const Result<Fd> project = open_own_project(project_path(data_directory, plan.project_directory));
    if (!project) return fail(project);
    // Once an output has been moved or packed the task cannot go back to its checkpoint, so its finish must last.
    const auto is_changed = [&](const SlotFile& file) { return is_copied(plan, file) || file.spec.gzip_when_done; };
    if (std::any_of(plan.outputs.begin(), plan.outputs.end(), is_changed)) {
        Status flushed = flush_finished(slot_path(data_directory, plan.slot), output_places(plan));
        if (!flushed && !is_applications_doing(flushed.error())) return flushed;
    }
    for (const SlotFile& file : plan.outputs) {
        Status done = collect_output(*project, slot, plan, file, collected);
        if (done) done = flush_parents(*project, file.ref.file_name);
        if (done) continue;
        // To try again for ever would let one task stop all others.
        if (!is_applications_doing(done.error())) return done;
        collected.faults.push_back({file.ref.file_name, exit_code::output_absent, done.error().message});
    }
    return {};
}

std::string read_stderr(const Fd& slot, bool head) {
    const Result<Fd> file = open_regular(slot, slot_file::stderr_text, Open::read);
    if (!file) return "";
    const std::int64_t bytes = std::min(size_of(*file), most_stderr_bytes);
    return read_part(*file, head ? 0 : size_of(*file) - bytes, bytes);
}

}  // namespace

Result<Collected> collect_slot(const Path& data_directory, const SlotPlan& plan, CollectOptions options) {
    if (const Status safe = check_file_name(plan.project_directory); !safe) return fail(safe);
    const Result<Fd> slot = open_own_slot(slot_path(data_directory, plan.slot));
    if (!slot) return fail(slot);
    Collected collected{.stderr_text = read_stderr(*slot, options.stderr_head),
                        .disk_bytes = task_bytes(data_directory, plan)};
    if (!options.outputs) return collected;
    if (const Status written = try_writing(data_directory, plan, *slot);
        !written && !is_applications_doing(written.error())) {
        collected.unwritable = written.error().message;
        return collected;
    }
    const Status done = collect_outputs(data_directory, *slot, plan, collected);
    if (!done) return fail(done);
    return collected;
}

std::string slot_stderr(const Path& data_directory, int slot) {
    const Result<Fd> directory = open_directory(slot_path(data_directory, slot));
    return directory ? read_stderr(*directory, false) : "";
}

double task_bytes(const Path& data_directory, const SlotPlan& plan) {
    const Result<Fd> slot = open_directory(slot_path(data_directory, plan.slot));
    double bytes = slot ? bytes_under(*slot) : 0;
    for (const SlotFile& file : plan.outputs) {
        const Path path = project_path(data_directory, plan.project_directory) / file.ref.file_name;
        struct stat facts{};
        if (lstat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) bytes += static_cast<double>(facts.st_size);
    }
    return bytes;
}

}  // namespace holdfast
