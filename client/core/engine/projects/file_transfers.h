// Downloads and uploads files, a few at a time, and backs off after failures.
#pragma once

#include "client/core/engine/host/traffic_meter.h"
#include "client/core/policy/recovery/transfer_failure.h"

namespace holdfast {

struct FileTransfersDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Random& random_;
    Servers& servers_;
    TrafficMeter& traffic_;
    std::function<void(FileId)> settled_;  // hears of each file that has arrived, been sent, or failed for good
};

class FileTransfers : private FileTransfersDeps {
public:
    explicit FileTransfers(const FileTransfersDeps& deps) : FileTransfersDeps(deps) {}

    void download(FileId id, bool must_be_signed) { enqueue(id, Direction::down).must_be_signed |= must_be_signed; }
    void upload(FileId id, bool from_start) { enqueue(id, Direction::up).from_start = from_start; }
    void drop(FileId id);
    void retry_now(ProjectId project);
    void retry_now(FileId id);
    void abandon(FileId id);  // it fails for good

    bool has(FileId id) const { return transfers_.contains(id); }
    bool is_busy() const { return !active_.empty(); }
    const std::set<ProjectId>& uploads_stuck() const { return uploads_stuck_; }
    MonoTime outage_until(ProjectId project, bool uploads) const;
    std::map<FileId, TransferProgress> progress() const;

    // Why the project's files in that direction are not moving, if they have failed or have to wait.
    std::optional<Reason> trouble(ProjectId project, bool uploads) const;

    // Downloads have come wrong, and only an answer from the scheduler can tell whose fault that is.
    bool awaits_contact(ProjectId project) const;
    void project_reached(ProjectId project, MonoTime asked, bool by_a_file);

    void step(NextWake& next_wake);

private:
    enum class Direction { down, up };
    using QueueKey = std::pair<ProjectId, Direction>;

    struct TransferQueue {
        std::set<std::pair<MonoTime, FileId>> waiting;  // a file that failed goes behind the others
        int active = 0;
        Backoff outage;
        std::string error;          // of the last attempt
        std::set<FileId> in_doubt;  // the project has not been reached since their last bad answer
    };

    struct Transfer {
        QueueKey queue;
        bool must_be_signed = false;
        bool from_start = false;
        bool checking_signature = false;
        MonoTime began;
        std::string url;
        BadAnswers bad;
    };

    Transfer& enqueue(FileId id, Direction direction);
    TransferQueue& queue_of(FileId id) { return queues_.at(transfers_.at(id).queue); }
    void begin(FileId id);
    void interrupt(FileId id);
    void note_stuck_uploads();
    void ended(FileId id, const TransferEnd& end);
    void note_bad_answer(FileId id, const TransferEnd& end);
    void retry(FileId id, const TransferEnd& end);
    void retry_at(FileId id, MonoTime time);
    void settle(FileId id, FileState state);

    std::map<QueueKey, TransferQueue> queues_;
    std::map<FileId, Transfer> transfers_;
    std::set<FileId> active_;
    std::set<ProjectId> uploads_stuck_;
};

}  // namespace holdfast
