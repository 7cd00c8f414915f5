// An application on the stock BOINC library that behaves as well or as badly as its arguments say.
// It writes "out": the content of "in", if there is one, and a line with the number of steps.
#include <boinc_api.h>
#include <error_numbers.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "tests/apps/app_card.h"
#include "tests/apps/app_events.h"
#include "tests/apps/app_options.h"

namespace holdfast::test {
namespace {

std::string resolved(const char* name) {
    std::string path;
    boinc_resolve_filename_s(name, path);
    return path;
}

int number_in(const Path& file) {
    return static_cast<int>(parse_integer(read_file(file).value_or("")).value_or(0));
}

[[noreturn]] void stay() {
    for (;;) pause();
}

class App {
public:
    App(int argc, char** argv) : argc_(argc), argv_(argv), options_(parse_app_options(argc, argv)) {
        if (!options_.alone) boinc_init();
        if (options_.alone && access("init_data.xml", R_OK) == 0) boinc_parse_init_data_file();
        boinc_get_init_data(init_);
        if (options_.ignore_quit) boinc_begin_critical_section();
    }

    [[noreturn]] void run() {
        if (options_.wrapper && !options_.alone) finish(run_child() == 0 ? 0 : 195);
        step_ = number_in("checkpoint");
        const int earlier_runs = number_in("runs");
        if (options_.trouble_runs > 0) check(write_file("runs", std::to_string(earlier_runs + 1)));
        if (options_.trouble_runs > 0 && earlier_runs >= options_.trouble_runs) options_.trouble.clear();
        open_card();
        record("start");
        while (step_ < options_.steps) {
            make_trouble();
            take_step();
        }
        while (!options_.wait_for.empty() && access(options_.wait_for.c_str(), F_OK) != 0) compute();
        check(write_file(resolved("out"), fmt::format("{}{}\n", read_file(resolved("in")).value_or(""), step_)));
        if (options_.trickle) exchange_trickles();
        if (options_.upload_early) upload_output();
        make_trouble();
        record("done");
        finish(0);
    }

private:
    void record(const char* what) const {
        if (const char* const file = std::getenv(app_events_variable)) {
            append_app_event(file, {mono_now(), what, init_.result_name, step_, 0, card_.uuid});
        }
    }

    void check(const Status& status) const {
        if (status) return;
        std::fprintf(stderr, "%s\n", status.error().message.c_str());
        record("error");
        std::exit(1);
    }

    int run_child() const {
        std::vector<std::string> words(argv_, argv_ + argc_);
        words.insert(words.end(), {"--alone", "--device", std::to_string(init_.gpu_device_num)});
        std::vector<char*> pointers(words.size() + 1);
        for (std::size_t at = 0; at < words.size(); ++at) pointers[at] = words[at].data();
        int pid = 0;
        int status = posix_spawn(&pid, argv_[0], nullptr, nullptr, pointers.data(), environ);
        while (status == 0 && waitpid(pid, &status, 0) < 0) {
        }
        return status;
    }

    Result<AppCard> chosen_card() const {
        const std::string& way = options_.card;
        if (way == "none") return AppCard();
        if (way == "opencl") return open_opencl_card(argc_, argv_);
        if (way == "init_data") return open_cuda_card(init_.gpu_device_num, options_.card_mebibytes);
        if (way == "argument") return open_cuda_card(options_.device, options_.card_mebibytes);
        if (way == "export") setenv("CUDA_VISIBLE_DEVICES", std::to_string(init_.gpu_device_num).c_str(), 1);
        if (way == "export" || way == "zero") return open_cuda_card(0, options_.card_mebibytes);
        return fail("test-app: --card {} is unknown", way);
    }

    void open_card() {
        if (options_.wrapper) setsid();
        const Result<AppCard> card = chosen_card();
        if (!card && options_.cpu_fallback) return;
        if (!card) check(fail(card));
        card_ = *card;
        if (!card_.uuid.empty() && (options_.unsuitable_card == "any" || options_.unsuitable_card == card_.uuid)) {
            check(fail("cuModuleLoadData: CUDA_ERROR_NO_BINARY_FOR_GPU"));
        }
    }

    void compute() const {
        const std::chrono::milliseconds length(options_.step_ms);
        if (!options_.busy) std::this_thread::sleep_for(length);
        for (const MonoTime end = mono_now() + length; options_.busy && mono_now() < end;) {
        }
        check(card_.synchronize());
    }

    void take_step() {
        compute();
        ++step_;
        if (!options_.quiet) boinc_fraction_done(static_cast<double>(step_) / options_.steps);
        if (options_.checkpoint_every == 0 || step_ % options_.checkpoint_every != 0) return;
        boinc_begin_critical_section();
        check(write_file("checkpoint", std::to_string(step_)));
        record("checkpoint");
        boinc_checkpoint_completed();  // ends the critical section
    }

    void exchange_trickles() const {
        std::string variety = "progress";
        std::string text = fmt::format("<step>{}</step>", step_);
        char name[256];
        boinc_send_trickle_up(variety.data(), text.data());
        while (!boinc_receive_trickle_down(name, sizeof name)) compute();
        std::fprintf(stderr, "%s says %s\n", name, read_file(name).value_or("nothing").c_str());
    }

    void upload_output() const {
        std::string name = "out";
        boinc_upload_file(name);
        int status = 0;
        while ((status = boinc_upload_status(name)) == ERR_NOT_FOUND) compute();
        std::fprintf(stderr, "early upload: %d\n", status);
    }

    void make_trouble() const {
        if (options_.trouble.empty() || step_ < options_.trouble_at) return;
        const std::vector<std::string_view> parts = split(options_.trouble, ':');
        const std::string_view kind = parts.front();
        const int number = static_cast<int>(parse_integer(parts.back()).value_or(0));
        if (!options_.say.empty()) std::fprintf(stderr, "%s\n", options_.say.c_str());
        if (kind == "linger" || kind == "false-cue") log_finish(0);
        if (kind == "linger") check(write_file("boinc_finish_called", "0\n"));
        if (kind == "linger" || kind == "false-cue" || kind == "silent") {
            record("silent");
            stay();
        }
        record("error");
        if (kind == "finish") finish(number);
        if (kind == "exit") std::exit(number);
        if (kind == "temporary") boinc_temporary_exit(number, options_.say.c_str());
        if (kind == "signal") {
            const rlimit no_core{};
            setrlimit(RLIMIT_CORE, &no_core);
            std::signal(number, SIG_DFL);
            std::raise(number);
        }
        check(fail("test-app: --trouble {} is unknown", options_.trouble));
    }

    static void log_finish(int status) {
        char prefix[256];
        std::fprintf(stderr, "%s called boinc_finish(%d)\n", boinc_msg_prefix(prefix, sizeof prefix), status);
    }

    [[noreturn]] void finish(int status) const {
        if (options_.alone) std::exit(status);
        if (!options_.quick_finish) boinc_finish(status);
        log_finish(status);
        check(write_file("boinc_finish_called", fmt::format("{}\n", status)));
        _exit(status);
    }

    int argc_;
    char** argv_;
    AppOptions options_;
    APP_INIT_DATA init_;
    AppCard card_;
    int step_ = 0;
};

}  // namespace
}  // namespace holdfast::test

int main(int argc, char** argv) try { holdfast::test::App(argc, argv).run(); } catch (const std::exception& error) {
    std::fprintf(stderr, "test-app: %s\n", error.what());
    return 2;
}
