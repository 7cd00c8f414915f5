// An ordinary GPU application on the stock BOINC library, which exits with 1 on any driver error.
// Usage: faulty-app STEPS none|illegal|endless|wrong_architecture. The first two faults strike once, near the end.
#include <boinc_api.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "api/os/clock.h"
#include "kernels/gpu/gpu.h"
#include "tests/apps/app_events.h"

namespace holdfast::kernels {
extern const Code churn;
extern const Code churn_for_another_card;
}  // namespace holdfast::kernels

namespace holdfast::test {
namespace {

constexpr unsigned groups = 256;
constexpr unsigned rounds = 2'000'000;  // some tens of milliseconds
constexpr unsigned steps_per_checkpoint = 10;

void record(const char* what, unsigned step) {
    APP_INIT_DATA init;
    boinc_get_init_data(init);
    if (const char* file = std::getenv(app_events_variable)) {
        append_app_event(file, {mono_now(), what, init.result_name, static_cast<int>(step)});
    }
}

template <class T>
T checked(kernels::Outcome<T> outcome, unsigned step) {
    if (!outcome) {
        std::fprintf(stderr, "%s\n", outcome.error().message.c_str());
        record("error", step);
        std::exit(1);
    }
    if constexpr (!std::is_void_v<T>) return std::move(*outcome);
}

void save(const Path& file, const std::vector<unsigned>& words) {
    if (!write_file(file, {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(unsigned)})) std::exit(2);
}

int compute(unsigned steps, std::string_view fault) {
    std::vector<unsigned> words(groups * 256 + 1);  // the last is the step
    std::iota(words.begin(), words.end() - 1, 1U);
    if (const auto saved = read_file("checkpoint")) std::memcpy(words.data(), saved->data(), saved->size());
    unsigned step = words.back();
    record("exec", step);

    APP_INIT_DATA init;
    boinc_get_init_data(init);
    const auto gpu = checked(
        kernels::open_gpu(checked(kernels::list_devices(kernels::Api::cuda), step).at(init.gpu_device_num)), step);
    const kernels::Kernel kernel =
        gpu->kernel(fault == "wrong_architecture" ? kernels::churn_for_another_card : kernels::churn, "churn");
    const kernels::Buffer state = gpu->allocate(words.size() * sizeof(unsigned));
    gpu->write(state, std::span<const unsigned>(words));
    checked(gpu->finish(), step);
    record("start", step);

    while (step < steps) {
        const bool strikes = step + 15 == steps && !read_file("struck") && write_file("struck", "");
        const unsigned kind = !strikes ? 0 : fault == "illegal" ? 1 : fault == "endless" ? 2 : 0;
        if (kind != 0) record("fault", step);
        gpu->launch(kernel, {groups}, state, rounds, kind);
        checked(gpu->finish(), step);
        boinc_fraction_done(static_cast<double>(++step) / steps);
        if (step % steps_per_checkpoint != 0 && step != steps) continue;
        checked(gpu->read(state, std::span(words)), step);
        words.back() = step;
        boinc_begin_critical_section();
        save("checkpoint", words);
        boinc_checkpoint_completed();
    }
    std::string out;
    boinc_resolve_filename_s("out", out);
    save(out, words);
    record("done", step);
    return boinc_finish(0);
}

}  // namespace
}  // namespace holdfast::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is a fine report here
    if (argc != 3) return 2;
    boinc_init();
    return holdfast::test::compute(static_cast<unsigned>(std::stoi(argv[1])), argv[2]);
}
