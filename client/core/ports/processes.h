// What the engine needs of the operating system to run applications, each under a supervisor that holds its locks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/process_exit.h"
#include "client/core/model/scheduler_messages.h"
#include "client/core/ports/callback.h"

namespace holdfast {

struct CardShare {
    Card card;
    Share share = whole_card;
};

// All that goes into starting a process and into its init_data.xml. The references last only for the call.
struct Launch {
    const Project& project;
    const Task& task;            // its slot is prepared, and `saved` is where it resumes
    const VersionSpec& version;  // as app_config.xml changes it
    const HostInfo& host;
    const Settings& settings;  // a personal client asks others for the cards, and waits for them
    std::vector<CardGroup> host_cards;
    std::vector<CardShare> cards;  // locked all together or not at all
    CardView view;
    double share_fraction = 1;
    std::string manager_url;
};

// From the application. CPU times include those of earlier runs.
struct AppStatus {
    Seconds cpu{};
    Seconds checkpoint_cpu{};
    std::optional<double> fraction;  // as given, but never 0, infinite or not a number
};

// From the system, about a task's whole tree of processes in this run.
struct TreeUsage {
    std::vector<int> pids;  // the application first
    Seconds cpu{};
    double memory_bytes = 0;
    double virtual_bytes = 0;
    double swap_bytes = 0;
};

enum class Order {
    suspend,
    resume,
    quit,
    abort,
    kill,  // the whole tree, at once
};

// For an application, from its project or about an early upload.
struct AppMessage {
    enum class Kind { trickle, upload_status };

    Kind kind = Kind::trickle;
    std::string subject;  // the trickle's time, or the output's name in the slot
    std::string text;
};

class Processes {
public:
    // Never called from inside a call to Processes.
    class Listener {
    public:
        virtual ~Listener() = default;

        virtual void process_started(TaskId task, int pid) = 0;  // its cards are locked
        virtual void process_status(TaskId task, const AppStatus& status) = 0;

        // The application's own process has logged boinc_finish(0). A sign for handover, not proof of success.
        virtual void process_finishing(TaskId task) = 0;

        // Its finish file has been there for a moment, and it still runs: it may be writing its outputs.
        virtual void process_wrote_finish_file(TaskId /*task*/) {}
        // One of its processes has newly loaded a GPU driver, or opened a card.
        virtual void process_opened_card(TaskId /*task*/) {}
        // Its finish file appeared five minutes ago, and it is still there.
        virtual void process_lingering(TaskId task) = 0;

        // It has left an order unread for three minutes.
        virtual void process_unresponsive(TaskId task) = 0;

        // Once for each start or adoption, when the last descendant has gone. The last status comes before it.
        virtual void process_ended(TaskId task, const ProcessEnd& end) = 0;

        // `holdfast run` or another user's own client has begun or ceased to want the card. Our own requests do not
        // count.
        virtual void card_wanted(const DeviceId& card, bool wanted) = 0;
    };

    // Hears what applications want passed on to their projects. Likewise never called from inside a call.
    class AppListener {
    public:
        virtual ~AppListener() = default;

        virtual void trickled(TaskId task, const std::string& body) = 0;
        virtual void output_ready(TaskId task, const std::string& slot_name) = 0;
    };

    virtual ~Processes() = default;

    virtual void listen_to_apps(AppListener& app_listener) = 0;
    virtual Status deliver(TaskId task, int slot, const AppMessage& letter) = 0;  // whether or not it is running

    virtual void listen(Listener& listener) = 0;
    virtual void watch_cards(const std::vector<DeviceId>& cards) = 0;  // tells of those already wanted, too

    // Waits a moment for a lock that is being handed over. Every failure comes back through process_ended.
    virtual void start(const Launch& launch) = 0;

    // For a task that an earlier client left running: waits until that supervisor has gone, and tells how it ended.
    virtual void adopt(TaskId task, int slot) = 0;

    virtual void order(TaskId task, Order order) = 0;
    virtual void throttle(TaskId task, bool resting) = 0;  // throttles: freezes the whole tree at once, or thaws it
    virtual void release_cards(TaskId task) = 0;           // before it ends, for handover
    // Changes how much of its one card a running task has locked. More is taken as soon as it is free.
    virtual void set_share(TaskId /*task*/, Share /*share*/) {}
    // Tasks of the project cannot change these files of its directory, from now on and whether or not they exist yet.
    virtual void protect_programs(const std::string& /*directory*/, const std::vector<std::string>& /*names*/) {}
    virtual std::optional<TreeUsage> usage(TaskId task) = 0;

    // What heartbeats tell applications.
    virtual void set_limits(double memory_bytes, bool network_suspended) = 0;
};

}  // namespace holdfast
