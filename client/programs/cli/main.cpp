// holdfast: reads the command line. The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <span>

#include "api/base/text.h"
#include "api/base/version.h"
#include "client/programs/cli/commands.h"
#include "client/programs/cli/manual_outline.h"
#include "client/programs/run/run.h"
#include "client/programs/shared/exit_status.h"
#include "client/programs/shared/names.h"
#include "client/programs/shared/submission.h"
#include "client/programs/shared/terminal.h"

namespace holdfast::cli {
namespace {

constexpr int longest_name_words = 16;

constexpr const char* overview = R"(Examples:
  holdfast submit pairsum points.npy out.npy --kernel wave --k 2 --wait
  holdfast status
  holdfast why
  holdfast pause nvidia:1 --for 2h

Names:
A card, project, task or job may be named by the start of its name, if only one starts so.

Exit status:
0 done, 1 failed, 2 wrong usage, 3 no client answers, 4 a name fits nothing or too much.)";

int report(const Status& status) {
    if (status) return 0;
    print_lines("holdfast: " + status.error().message, stderr);
    return static_cast<int>(exit_for(status.error()));
}

// CLI11 has no way to name the words that a subcommand passes on, and writes "NAME(1x)" for a name of several words.
class HelpFormat final : public CLI::Formatter {
public:
    std::string make_usage(const CLI::App* app, std::string name) const override {
        std::string usage = CLI::Formatter::make_usage(app, std::move(name));
        if (app->get_name() == "submit") usage.insert(usage.size() - 1, " APP|PATH ARGUMENTS...");
        return usage;
    }

    std::string make_option_usage(const CLI::Option* option) const override {
        if (option->get_expected_max() != longest_name_words) return CLI::Formatter::make_option_usage(option);
        return option->get_required() ? option->get_name() : '[' + option->get_name() + ']';
    }
};

template <auto route, Action action>
Status via(const Invocation& invocation) {
    return route(action, invocation);
}

class Program {
public:
    Program() {
        app_.formatter(std::make_shared<HelpFormat>());
        app_.set_version_flag("--version", "holdfast " + std::string(version()));
        app_.require_subcommand(0, 1);
        add_directory(app_);
        app_.add_option("--write-manual", manual_directory_, "For the build: write the pages and completion there")
            ->group("");
        add_jobs();
        add_run();
        add_views();
        add_controls();
        add_config();
        add_projects();
        add_settings();
        add_moving();
        app_.footer(overview);  // last, or every subcommand would inherit it
    }

    int run(int count, char** words) {
        words_.assign(words, words + count);
        try {
            app_.parse(count, words);
        } catch (const CLI::Success& shown) {
            return app_.exit(shown);
        } catch (const CLI::ParseError& error) {
            if (app_.get_subcommands().empty() && count > 1 && words[1][0] != '-')
                return report(fail_with(Exit::usage, "there is no command \"{}\"; --help lists them", words[1]));
            return report(fail_with(Exit::usage, "{}; --help says more", error.what()));
        }
        for (char* const word : std::span(words, count)) {  // every user can read a process's arguments
            if (!given_.account_key.empty() && word == given_.account_key)
                std::fill_n(word, given_.account_key.size(), 'x');
        }
        if (!manual_directory_.empty())
            return report(manual::write_all(outline_of(app_, HelpFormat()), "holdfastd", manual_directory_));
        if (chosen_) {
            const Status possible = check_target(app_.get_subcommands().front()->get_name());
            return possible ? chosen_() : report(possible);
        }
        print_lines(app_.help(), stderr);
        return static_cast<int>(Exit::usage);
    }

private:
    // The action runs once the whole line has been read, and gives the exit status.
    CLI::App& add_action(const char* name, const char* summary, const char* examples, std::function<int()> action) {
        CLI::App& command = *app_.add_subcommand(name, summary);
        command.group(group_)->footer(std::string("Examples:\n") + examples);
        command.callback([this, action = std::move(action)] { chosen_ = action; });
        return command;
    }

    // A subcommand that concerns a client.
    CLI::App& add(const char* name, const char* summary, const char* examples, Status (*action)(const Invocation&)) {
        CLI::App& command = add_action(name, summary, examples, [this, action] { return report(action(given_)); });
        add_directory(command);
        return command;
    }

    static bool is_local_only(std::string_view command) {
        return command == "submit" || command == "jobs" || command == "wait" || command == "check" ||
               command == "export" || command == "migrate" || command == "run";
    }

    Status check_target(std::string_view command) const {
        if (given_.host.empty()) return {};
        if (is_local_only(command))
            return fail_with(Exit::usage, "{} works only on this machine, so it takes no --host", command);
        return given_.directory.empty() ? Status() : fail_with(Exit::usage, "give either --host or --dir");
    }

    CLI::App& add_view(const char* name, const char* summary, const char* examples,
                       Status (*action)(const Invocation&)) {
        CLI::App& command = add(name, summary, examples, action);
        command.add_flag("--json", given_.json, "Print JSON");
        return command;
    }

    void add_directory(CLI::App& command) {
        const auto take = [this](const std::string& path) {
            if (path.empty()) throw CLI::ValidationError("--dir", "the path is empty");
            given_.directory = path;
        };
        command.add_option_function<std::string>("--dir", take, "The client's data directory")->type_name("DIR");
        if (is_local_only(command.get_name())) return;
        const auto take_host = [this](const std::string& host) {
            if (host.empty()) throw CLI::ValidationError("--host", "the name is empty");
            given_.host = host;
        };
        command.add_option_function<std::string>("--host", take_host, "Another machine's client")
            ->type_name("HOST[:PORT]");
        command
            .add_option_function<std::string>(
                "--password-file", [this](const std::string& path) { given_.password_file = path; },
                "Holds the password for --host; by default, HOLDFAST_PASSWORD does")
            ->type_name("FILE");
    }

    static CLI::Option* add_text(CLI::App& command, const char* flag, std::optional<std::string>& text,
                                 const char* help) {
        return command.add_option_function<std::string>(
            flag, [&text](const std::string& given) { text = given; }, help);
    }

    // Several words make one name, so that NVIDIA 0 needs no quotes.
    CLI::Option* add_name(CLI::App& command, const char* label, const char* help) {
        const auto take = [this](const CLI::results_t& words) {
            given_.name = join(words, " ");
            return true;
        };
        return command.add_option(label, take, help)->expected(1, longest_name_words)->allow_extra_args();
    }

    void add_limit(CLI::App& command, const char* help, int most) {
        command.add_option_function<int>(
                   "-n,--limit", [this](int limit) { given_.limit = limit; }, help)
            ->check(CLI::Range(1, most).description(""));
    }

    void add_jobs() {
        group_ = "Your own work";
        CLI::App& submitting = add_view(
            "submit", "Run an application, or your own program, as a job",
            "  holdfast submit pairsum points.npy out.npy --kernel wave --k 2 --wait\n"
            "  holdfast submit pairsum points.csv out.csv --kernel distance --k 1 "
            "--backend cpu\n"
            "  holdfast submit pairsum --help\n"
            "  holdfast submit --wait --input data/in.txt --output out.txt ./mine data/in.txt out.txt\n"
            "\nArguments:\n"
            "Among them, --backend cuda|opencl|cpu and --device CARD restrict where the job runs.\n"
            "Those after -- are the application's, whatever they are.\n"
            "A PATH, which has a slash in it, is your own program or script. The job gets this command's environment.",
            submit);
        submitting.add_flag("--wait", given_.wait, "Show progress until the job ends");
        submitting.add_option("--parts", given_.parts, "How many units to ask for; by default, four for each card")
            ->check(CLI::Range(1, most_parts).description(""));
        submitting.add_option("--input", given_.inputs, "A file that your own program reads; one flag for each")
            ->allow_extra_args(false)
            ->type_name("FILE");
        submitting.add_option("--output", given_.outputs, "A file that your own program writes; one flag for each")
            ->allow_extra_args(false)
            ->type_name("FILE");
        submitting.add_flag("--split", given_.split, "Your own program splits and joins its jobs, as ours do");
        add_text(submitting, "--backend", given_.backend, "Use only cuda, opencl or cpu")->type_name("NAME");
        add_text(submitting, "--device", given_.device, "Use only this card")->type_name("CARD");
        submitting.prefix_command()->parse_complete_callback(
            [this, &submitting] { given_.words = submitting.remaining(); });
        add_view("jobs", "List the submitted jobs", "  holdfast jobs\n  holdfast jobs --json", show_jobs);
        add_name(add_view("wait", "Carry on with a job, and wait for its end",
                          "  holdfast wait\n  holdfast wait pairsum-3", wait),
                 "JOB", "By default, the latest");
    }

    void add_run() {
        CLI::App& command =
            add_action("run", "Run any program on a card of its own, and restart it after a driver fault",
                       "  holdfast run -- ./CUDALucas\n"
                       "  holdfast run --gpus 2 --stall-timeout 600 -- python train.py\n"
                       "  holdfast run --fallback-cpu -- python infer.py",
                       [this] { return run_command(); });
        CLI::Option* const gpus = command.add_option("--gpus", run_.gpus, "How many cards; by default one")
                                      ->check(CLI::Range(1, 64).description(""));
        CLI::Option* const device =
            command.add_option("--device", run_.device, "This card: a UUID, a PCI address or a number")->excludes(gpus);
        command.add_flag("--cpu", run_.cpu, "Hide all GPUs")->excludes(gpus, device);
        command.add_flag("--fallback-cpu", run_.fallback_cpu, "Hide all GPUs if no card suits the program");
        command.add_option("--retries", run_.retries, "How often to restart it; by default five times")
            ->check(CLI::Range(0, 1'000'000).description(""));
        command.add_option("--stall-timeout", run_.stall_seconds, "Restart it after so many seconds without output")
            ->check(CLI::Range(0.0, 1e9).description(""));
        command.add_option("COMMAND", run_.command, "The program and its arguments, after --")->required();
    }

    // Taken from the words as they came, since CLI11 would split an argument such as [1,2].
    int run_command() {
        const auto dashes = std::find(words_.begin(), words_.end(), "--");
        if (words_.end() - dashes < 2 || run_.command.empty() || dashes[1] != run_.command.front()) {
            return report(fail_with(Exit::usage, "put -- before the command, as in: holdfast run -- ./program"));
        }
        run_.command.assign(dashes + 1, words_.end());
        run_.device = card_by_clients_number(given_.directory, run_.device);
        return run_protected(run_);
    }

    void add_views() {
        group_ = "Looking";
        add_view("status", "Show what each device is doing",
                 "  holdfast status --watch\n  holdfast --dir data status --json\n  holdfast --host attic status "
                 "--password-file attic.txt",
                 via<on_own_client, show_status>)
            .add_flag("-w,--watch", given_.follow, "Keep it up to date until Ctrl-C");
        add_view("devices", "List the cards, with their health and load", "  holdfast devices",
                 via<on_own_client, show_devices>);
        CLI::App& tasks = add_view("tasks", "List the tasks",
                                   "  holdfast tasks --project einstein\n  holdfast tasks --device nvidia:0",
                                   via<on_own_client, show_tasks>);
        add_text(tasks, "--project", given_.project, "Only this project's");
        add_text(tasks, "--device", given_.device, "Only those on this card");
        add_limit(tasks, "Only the first so many", 1'000'000'000);
        add_name(add_view("why", "Say why a card is idle or a task waits, and what to do",
                          "  holdfast why\n  holdfast why nvidia:1", via<on_own_client, show_why>),
                 "NAME", "A card, task or project; by default, everything that is held up");
        CLI::App& history = add_view("history", "Show faults and recoveries, or the tasks that have ended",
                                     "  holdfast history\n  holdfast history nvidia:0\n  holdfast history --failed\n  "
                                     "holdfast history --tasks h1_0",
                                     via<on_own_client, show_history>);
        history.add_flag("--tasks", given_.ended,
                         "The tasks that have ended; with a name, that one's cause and error output");
        history.add_flag("--failed", given_.failed, "The same, for those that failed");
        add_name(history, "NAME", "A card or task");
        add_limit(history, "The latest so many; by default 100", 1000);
        CLI::App& logs = add_view("logs", "Show the client's messages", "  holdfast logs -n 20\n  holdfast logs -f",
                                  via<on_own_client, show_logs>);
        add_limit(logs, "The latest so many; by default 100", 1000);
        logs.add_flag("-f,--follow", given_.follow, "Go on to show new ones until Ctrl-C");
        add_view("doctor", "Check drivers, permissions, sandbox, clock and disk, and say how to mend them",
                 "  holdfast doctor\n  holdfast doctor --json", via<on_own_client, doctor>);
        add_view("web", "Open the web manager in a browser, signed in", "  holdfast web\n  holdfast web --print",
                 via<on_own_client, open_web>)
            .add_flag("--print", given_.print_only, "Only print the link");
    }

    void add_yes(CLI::App& command) { command.add_flag("-y,--yes", given_.agreed, "Do not ask first"); }

    void add_hold(CLI::App& command, const char* names) {
        add_name(command, "NAME", names);
        add_text(command, "--for", given_.duration, "Only for this long, such as 90s, 15m, 2h or 1d")
            ->type_name("TIME");
    }

    void add_controls() {
        group_ = "Steering";
        add_hold(add("pause", "Stop computing, and keep the work",
                     "  holdfast pause --for 2h\n  holdfast pause nvidia:1\n  holdfast pause einstein\n  holdfast "
                     "pause network",
                     via<on_both_clients, pause>),
                 "A card, project or task, or gpus or network; by default, all computing");
        add_hold(add("drain", "Let running work finish, and take no more",
                     "  holdfast drain nvidia:0\n  holdfast drain einstein", via<on_both_clients, drain>),
                 "A card or project; by default, every card");
        add_hold(add("exclude", "Move a card's work to the other cards", "  holdfast exclude 01:00.0 --for 1d",
                     via<on_both_clients, exclude>),
                 "A card; by default, every card");
        add_name(
            add("resume", "Undo pause, drain or exclude", "  holdfast resume\n  holdfast resume nvidia:1",
                via<on_both_clients, resume>),
            "NAME",
            "A card, project or task, or gpus or network; by default computing if it is paused, or else every card");
        CLI::App& aborting =
            add("abort", "Give up a task or a job", "  holdfast abort pairsum-3", via<on_either_client, abort>);
        add_name(aborting, "NAME", "A task or job")->required();
        add_yes(aborting);
        add("quit", "Stop your own client and local project, and wait until they are gone",
            "  holdfast quit\n  holdfast --dir data quit", quit);
    }

    CLI::App& add_config_verb(CLI::App& config, const char* name, const char* summary,
                              Status (*action)(const Invocation&)) {
        CLI::App& verb = *config.add_subcommand(name, summary)->group("Subcommands");
        verb.callback([this, action] { config_verb_ = action; });
        add_directory(verb);
        CLI::Option* const device = add_text(verb, "--device", given_.device, "A setting of this card");
        CLI::Option* const project = add_text(verb, "--project", given_.project, "A setting of this project");
        project->excludes(device);
        add_text(verb, "--app", given_.app, "A setting of this application of the project")->needs(project);
        add_text(verb, "NAME", given_.name, "The setting")->required(action == set_config);
        if (action == set_config) verb.add_flag("--dry-run", given_.dry_run, "Only say what would change");
        return verb;
    }

    void add_config() {
        CLI::App& config = add_action("config", "Read or change settings, keeping the comments in their files",
                                      "  holdfast config get\n  holdfast config set use_all_gpus 1\n"
                                      "  holdfast config set gpu_usage 0.5 --device nvidia:0\n"
                                      "  holdfast config unset max_concurrent --project einstein --app search",
                                      [this] { return report(on_own_client(config_verb_, given_)); });
        config.require_subcommand(1);
        add_config_verb(config, "get", "Show one setting, or all", get_config)
            .add_flag("--json", given_.json, "Print JSON");
        add_text(add_config_verb(config, "set", "Change a setting", set_config), "VALUE", given_.value, "Its new value")
            ->required();
        add_config_verb(config, "unset", "Take a setting out of its file", set_config);
    }

    void add_projects() {
        group_ = "Projects";
        CLI::App& attaching = add("attach", "Join a project, with your account key or your e-mail address and password",
                                  "  holdfast attach https://example.org/project/\n"
                                  "  holdfast attach https://example.org/project/ <key.txt",
                                  attach);
        attaching.add_option("URL", given_.url, "The project's address")->required();
        CLI::Option* const key = attaching.add_option(
            "KEY", given_.account_key, "Leave it out: it is then asked for, and stays out of the shell's history");
        add_text(attaching, "--login", given_.login, "Your e-mail address or user name; only the password is asked for")
            ->excludes(key);
        CLI::App& detaching = add("detach", "Leave a project, and drop its work", "  holdfast detach einstein",
                                  via<on_either_client, detach>);
        add_name(detaching, "PROJECT", "Its name or address")->required();
        add_yes(detaching);
        add_name(add("update", "Contact a project now", "  holdfast update\n  holdfast update einstein",
                     via<on_both_clients, update>),
                 "PROJECT", "By default, all of them");
    }

    void add_settings() {
        group_ = "Settings";
        add("check", "Say what is wrong with settings files, and what they do",
            "  holdfast check\n  holdfast check projects/example.org/app_config.xml", check)
            .add_option("FILE", given_.words, "By default, all those of the data directory");
    }

    void add_moving() {
        group_ = "Coming from BOINC, and going back";
        add("export", "Write the state for the stock client, as after a crash",
            "  holdfast export\n  holdfast export --dir /var/lib/boinc-client", export_state);
        CLI::App& command =
            add_action("migrate", "Move this host's work from the stock service to Holdfast's",
                       "  sudo holdfast migrate --dry-run\n  sudo holdfast migrate\n  sudo holdfast migrate --undo",
                       [this] { return report(migrate(migration_, given_)); });
        add_directory(command);
        const auto add_path = [&](const char* flag, Path& path, const std::string& help) {
            command
                .add_option_function<std::string>(
                    flag, [&path](const std::string& given) { path = given; }, help + "; by default " + to_utf8(path))
                ->type_name("DIR");
        };
        add_path("--boinc-dir", migration_.stock_directory, "The stock client's data directory");
        add_path("--boinc-settings", migration_.stock_settings, "Where its settings files are linked to");
        command.add_flag("--undo", migration_.undo, "Move it back, with the work done since");
        command.add_flag("--dry-run", migration_.dry_run, "Only say what would be done");
        add_yes(command);
        command.add_flag("--abort-containers", migration_.abort_containers,
                         "Give up the tasks that need a container or a virtual machine");
        command.add_flag("--no-services", migration_.no_services, "Stop and start nothing; neither client is running");
    }

    CLI::App app_{"Runs volunteer computing, and your own jobs, on this machine's cards.", "holdfast"};
    std::string group_;
    std::string manual_directory_;
    Invocation given_;
    RunRequest run_;
    MigrationRequest migration_;
    std::vector<std::string> words_;
    Status (*config_verb_)(const Invocation&) = get_config;
    std::function<int()> chosen_;
};

}  // namespace
}  // namespace holdfast::cli

int main(int argc, char** argv) try {
    return holdfast::cli::Program().run(argc, argv);
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast: %s\n", error.what());
    return 1;
}
