// Whoever started the application: a client, or a person at a terminal.
#pragma once

#include <memory>
#include <string>

#include "api/runtime/device_choice.h"
#include "api/runtime/options.h"

namespace holdfast::runtime {

struct Ending {
    enum class Kind {
        finished,
        stopped,      // as it was asked to
        device_away,  // the job is sound, and may go on from its checkpoint later
        failed,
    };
    Kind kind = Kind::finished;
    std::string message;
};

class Host {
public:
    virtual ~Host() = default;

    // With every default filled in.
    virtual const Options& options() const = 0;
    virtual Choice choose_device() = 0;

    // The file that a name on the command line stands for.
    virtual Path resolve(const Path& name) const = 0;

    // A line on stderr.
    virtual void say(std::string_view text) = 0;
    virtual void show_progress(double fraction) = 0;
    virtual void checkpointed() = 0;

    // From here on, a request to stop waits for keep_going(). Comes before any thread is started.
    virtual void begin() = 0;

    // Sleeps while the task is suspended.
    virtual bool keep_going() = 0;

    // Gives the exit status, unless it ends the process itself.
    virtual int end(const Ending& ending) = 0;
};

bool started_by_client();
std::unique_ptr<Host> make_boinc_host(const Options& options);
std::unique_ptr<Host> make_terminal_host(const Options& options);

}  // namespace holdfast::runtime
