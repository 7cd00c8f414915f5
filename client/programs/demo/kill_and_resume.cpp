// Kills a task, and watches it resume from its checkpoint.
#include <algorithm>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/process.h"
#include "client/programs/demo/demo.h"
#include "client/programs/shared/progress.h"
#include "client/programs/shared/submission.h"
#include "client/programs/shared/wording.h"

namespace holdfast::demo {
namespace {

using cli::Json;

constexpr Seconds frame_time{0.1};
constexpr Seconds plain_frame_time{3};  // when the output is no terminal
constexpr Seconds resume_poll_interval{0.002};
constexpr Seconds longest_standstill{120};
constexpr std::string_view resume_mark = "holdfast: resumed from the checkpoint at ";

class KillAndResume {
public:
    KillAndResume(const cli::Local& local, std::int64_t job) : client_(local.client), job_(job) {}

    Result<Recovery> run() {
        for (;;) {
            const auto job = cli::local_job(client_.directory(), job_);
            if (!job) return fail(job);
            if (cli::has_ended(*job)) return conclude(*job);
            const auto progress = cli::job_progress(client_, *job);
            const Status went =
                !progress ? fail(progress) : look(*progress).and_then([] { return sleep_unless_stopped(frame_time); });
            if (!went) return fail(went);
        }
    }

private:
    void say(const std::string& text) {
        live_.clear();
        cli::print_line(text);
    }

    Status look(const cli::JobProgress& progress) {
        const MonoTime now = mono_now();
        live_.show(progress.lines());
        if (!live_.on_terminal() && now >= next_plain_frame_ && progress.fraction() != fraction_) {
            for (const std::string& line : progress.lines()) cli::print_line("  " + line);
            next_plain_frame_ = now + plain_frame_time;
        }
        if (std::exchange(fraction_, progress.fraction()) != progress.fraction()) moved_ = now;
        if (now - moved_ > longest_standstill) {
            return fail("the job has stood still for {}:\n{}", describe(now - moved_), join(progress.lines(), "\n"));
        }
        const bool on_cards =
            std::ranges::any_of(progress.tasks, [](const Json& task) { return task["usage"]["cards"].number() > 0; });
        for (const Json& task : progress.tasks) {
            if (task["activity"].text() != "running") continue;
            const std::string place = cli::task_place(task, progress.devices);
            recovery_.places.insert(fmt::format("{} ({})", place, task["application"]["plan_class"].text()));
            const bool worth_killing = task["checkpoint"]["fraction_done"].number() > 0 && task["pid"].integer() > 0 &&
                                       task["fraction_done"].number() < 0.8 &&
                                       on_cards == (task["usage"]["cards"].number() > 0);
            if (recovery_.task.empty() && worth_killing) return kill_task(task, place);
        }
        return {};
    }

    Status kill_task(const Json& task, const std::string& place) {
        recovery_.task = task["name"].text();
        const Path log = client_.directory() / "slots" / std::to_string(task["slot"].integer()) / "stderr.txt";
        const std::size_t said_before = read_file(log).value_or("").size();
        const int pid = static_cast<int>(task["pid"].integer());
        const MonoTime killed = mono_now();
        if (const Status sent = kill_process(pid); !sent)
            return fail_system(sent.error(), fmt::format("cannot kill process {} of {}", pid, recovery_.task));
        say(fmt::format("Killed {} (process {}) on {} at {}, as a driver reset would.", recovery_.task, pid, place,
                        trim(cli::percent(task["fraction_done"].number()))));
        while (mono_now() - killed < longest_standstill) {
            const std::string said = read_file(log).value_or("");
            if (said.size() < said_before) return fail("{} ended without resuming from its checkpoint", recovery_.task);
            const auto start = said.find(resume_mark, said_before);
            if (const auto end = said.find('%', start); end != std::string::npos) {
                recovery_.delay = mono_now() - killed;
                const std::string line = said.substr(start, end - start);
                recovery_.resumed_percent = parse_real(line.substr(resume_mark.size())).value_or(0);
                say(fmt::format("{} later it says: {}%", describe(recovery_.delay), line));
                return recovery_.resumed_percent > 0 ? show_history()
                                                     : fail("{} began again from nothing", recovery_.task);
            }
            if (const Status slept = sleep_unless_stopped(resume_poll_interval); !slept) return slept;
        }
        return fail("{} did not resume within {}", recovery_.task, describe(longest_standstill));
    }

    Status show_history() {
        const auto history = client_.get("history?task_name=" + http::url_escaped(recovery_.task));
        if (!history) return fail(history);
        const std::vector<Json> incidents = (*history)["incidents"].items();
        if (incidents.empty()) return fail("the history has no record of the restart of {}", recovery_.task);
        say("The history says: " + cli::incident_line(incidents.front()));
        return {};
    }

    Result<Recovery> conclude(const Json& job) {
        if (const Status outcome = cli::outcome_of(job); !outcome) return fail(outcome);
        if (recovery_.task.empty())
            return fail("the job ended before a task could be caught after a checkpoint; use more --points");
        return recovery_;
    }

    const cli::Client& client_;
    std::int64_t job_;
    cli::LiveLines live_{stdout};
    MonoTime next_plain_frame_ = mono_now();
    MonoTime moved_ = mono_now();
    double fraction_ = 0;
    Recovery recovery_;
};

}  // namespace

Result<Recovery> kill_and_resume(const cli::Local& local, std::int64_t job) {
    return KillAndResume(local, job).run();
}

}  // namespace holdfast::demo
