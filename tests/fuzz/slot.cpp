// What an application leaves in its slot, and what it reads there. The same bytes stand for each file.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/base/text.h"
#include "api/channel/init_data.h"
#include "api/channel/job_plan.h"
#include "api/channel/messages.h"
#include "api/channel/shared_memory.h"
#include "api/channel/slot_files.h"
#include "client/adapters/supervision/task_exit.h"
#include "client/formats/protocol/stderr_out.h"
#include "tests/fuzz/target.h"
#include "tests/support/places.h"

namespace holdfast::fuzz {
namespace {

void try_status(std::string_view text) {
    const auto status = parse_status_message(text);
    if (!status) return;
    for (const Seconds cpu : {status->cpu, status->checkpoint_cpu.value_or(Seconds())}) {
        require(cpu.count() >= 0 && cpu.count() < 1e13, "a CPU time is possible", text);
    }
}

void try_shared_memory(std::string_view bytes) {
    const SharedMemory memory(Fd(::memfd_create("slot", MFD_CLOEXEC)));
    require(write_all(memory.file(), bytes).has_value(), "the target can write");
    for (const Channel channel : {Channel::control, Channel::control_reply, Channel::status, Channel::trickle_up}) {
        const std::string text = memory.receive(channel).value_or("");
        require(text.size() < SharedMemory::channel_bytes && text.find('\0') == std::string::npos,
                "a message stays in its channel");
        try_status(text);
        require(memory.send(channel, "<quit/>") && memory.receive(channel) == "<quit/>", "the channel still works");
    }
}

// Three files that are rewritten in place, since making them anew would take most of the time.
class Slot {
public:
    Slot() {
        for (const char* name : {slot_file::finish, slot_file::temporary_exit, EndRecord::file_name}) {
            files_.push_back(open_file(directory_ / name, Open::write | Open::create).value());
        }
    }

    const Path& holding(std::string_view bytes) const {
        for (const Fd& file : files_) {
            require(::pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
                        ::ftruncate(file.get(), std::ssize(bytes)) == 0,
                    "the target can write");
        }
        return directory_.path();
    }

private:
    test::TempDir directory_;
    std::vector<Fd> files_;
};

void try_end_files(std::string_view bytes) {
    static const Slot slot;
    const Path& path = slot.holding(bytes.substr(0, 1100));
    require(read_finish_status(path).has_value(), "any finish file counts");
    const RestartRequest request = read_temporary_exit(path).value();
    require(request.delay.count() >= 0 && request.delay.count() <= 86400, "a delay is a day at most");
    if (!request.reason.empty()) require_one_line(request.reason);
    if (const auto end = read_end_record(path)) require(end->stderr_offset >= 0, "an offset is within a file");
}

void try_stderr(std::string_view bytes) {
    const std::string content = stderr_out_content({.stderr_text = std::string(bytes)});
    require(content.size() <= max_stderr_out_bytes, "a server keeps the text");
    require(!contains(content, "</stderr_out>"), "the text cannot end its element", content);
    require_well_formed("<stderr_out>" + content.substr(content.find("<![CDATA[")) + "</stderr_out>");
}

void try_job_plan(std::string_view bytes) {
    const auto plan = read_job_plan(bytes);
    if (!plan) return;
    const auto again = read_job_plan(write_job_plan(*plan));
    require(again && again->units.size() == plan->units.size(), "a plan can be written and read again");
}

}  // namespace

void try_input(std::string_view bytes) {
    try_shared_memory(bytes);
    try_end_files(bytes);
    try_stderr(bytes.substr(0, 300));
    if (contains(bytes, "<job_plan")) try_job_plan(bytes);
    if (!contains(bytes, "<app_init_data")) return;
    const auto device = read_assigned_device(bytes);
    require(!device || device->gpu_device_num >= -1, "a card's number is one, or absent");
}

}  // namespace holdfast::fuzz
