#include "client/adapters/supervision/slot_handover.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "api/channel/slot_files.h"
#include "api/os/file_info.h"
#include "client/adapters/slots/directories.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/adapters/supervision/task_exit.h"

namespace holdfast {
namespace {

constexpr std::int64_t tail_bytes = 8192;

// The kernel names the living holder of the application's lock, so this pid, unlike a stored one, can be trusted.
bool evict_application(const Fd& slot) {
    // A link is refused, since it may be to some other program's lock.
    const Result<Fd> file = open_regular(slot, slot_file::lock, Open::read);
    if (!file) return true;
    struct flock holder{};
    holder.l_type = F_WRLCK;
    if (fcntl(file->get(), F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK) return true;
    if (holder.l_pid > 0) {
        const std::vector<int> workers = descendants_of(holder.l_pid);
        kill(holder.l_pid, SIGKILL);
        for (const int pid : workers) kill(pid, SIGKILL);
    }
    return false;
}

std::string read_stderr_tail(const Path& slot, std::int64_t offset) {
    const Result<Fd> file = open_regular(slot / slot_file::stderr_text, Open::read);
    if (!file) return "";
    const std::int64_t size = size_of(*file);
    return read_part(*file, std::max({offset > size ? 0 : offset, size - tail_bytes, std::int64_t{0}}), tail_bytes);
}

}  // namespace

bool take_slot(const Fd& slot) {
    if (flock(slot.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    return evict_application(slot);
}

Result<ReadySlot> ready_slot(const Path& path, const Fd& slot, const std::string& init_data) {
    // The old init_data.xml goes too: renaming over a file makes ext4 start writing it to the disk.
    for (const char* const name : {EndRecord::file_name, slot_file::finish, slot_file::temporary_exit, slot_file::lock,
                                   slot_file::shared_memory, slot_file::init_data, boot_mark, flushed_mark}) {
        if (const Status removed = free_name(slot, name); !removed) return fail(removed);
    }
    // It holds the account key.
    const Status written = write_file(path / slot_file::init_data, init_data, Sync::no, 0600);
    if (!written) return fail(written);
    if (const Status marked = mark_boot(path); !marked) return fail(marked);
    Result<SharedMemory> memory = SharedMemory::create(path);
    if (!memory) return fail(memory);
    constexpr Open appending = Open::write | Open::create | Open::append;
    Result<Fd> stderr_file = open_regular(slot, slot_file::stderr_text, appending);
    const bool is_taken =
        !stderr_file && is_one_of(stderr_file.error().kind,
                                  {ErrorKind::not_a_regular_file, ErrorKind::is_a_directory, ErrorKind::denied});
    if (is_taken && free_name(slot, slot_file::stderr_text)) {
        stderr_file = open_regular(slot, slot_file::stderr_text, appending);
    }
    if (!stderr_file) return fail(stderr_file);
    return ReadySlot{std::move(*memory), std::move(*stderr_file)};
}

ProcessEnd end_from_status(int wait_status) {
    if (WIFEXITED(wait_status)) return {.how = ProcessEnd::How::exited, .code = WEXITSTATUS(wait_status)};
    const int number = WTERMSIG(wait_status);
    return {.how = ProcessEnd::How::signalled,
            .code = wait_status,
            .detail = describe_wait_status(wait_status),
            .killed_from_outside =
                number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGKILL || number == SIGTERM,
            .signal = number};
}

ProcessEnd read_missed_end(const Path& slot) {
    const std::optional<EndRecord> record = read_end_record(slot);
    ProcessEnd end = read_end(slot, record);
    return end.finish_status == 0 && !is_finish_sound(slot, record.has_value()) ? ProcessEnd() : end;
}

ProcessEnd read_end(const Path& slot, const std::optional<EndRecord>& record) {
    ProcessEnd end;
    if (record) {
        end = end_from_status(record->wait_status);
        end.client_gone = record->starter_gone;
        end.stderr_tail = read_stderr_tail(slot, record->stderr_offset);
    }
    end.finish_status = read_finish_status(slot);
    if (const auto request = read_temporary_exit(slot)) end.temporary_exit = {request->delay, request->reason};
    return end;
}

}  // namespace holdfast
