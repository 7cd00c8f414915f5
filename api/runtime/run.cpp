#include "api/runtime/run.h"

#include <cfenv>

#include "api/base/plural.h"
#include "api/os/clock.h"
#include "api/runtime/checkpoints.h"
#include "api/runtime/host.h"
#include "api/runtime/slicer.h"

namespace holdfast::runtime {
namespace {

Ending ending_for(const kernels::Fault& fault) {
    const bool hopeless = fault.kind == kernels::Fault::Kind::unsuited;
    return {hopeless ? Ending::Kind::failed : Ending::Kind::device_away, fault.message};
}

class Run {
public:
    Run(Host& host, bool keep_checkpoints) : host_(host), keep_checkpoints_(keep_checkpoints) {}

    Ending carry_out(const Prepare& prepare) {
        auto prepared = prepare([this](const Path& name) { return host_.resolve(name); });
        if (!prepared) return failed(prepared.error());
        computation_ = std::move(*prepared);
        checkpoints_.emplace(host_.options().checkpoint, computation_->identity());
        const auto loaded = checkpoints_->load();
        if (!loaded) return failed(loaded.error());

        host_.begin();
        if (const auto opened = open_processor(); !opened) return ending_for(opened.error());
        if (const Status started = start(*loaded); !started) return failed(started.error());
        return compute();
    }

private:
    kernels::Outcome<void> open_processor() {
        const Choice choice = host_.choose_device();
        if (!choice) return tl::unexpected(choice.error());
        workers_.emplace(*choice ? 1 : host_.options().threads);
        if (!*choice) {
            const unsigned threads = workers_->threads();
            host_.say(fmt::format("computing with cpu on {} (cpu)", counted(threads, "thread")));
            return {};
        }
        auto opened = open_gpu(**choice);
        if (!opened) return tl::unexpected(opened.error());
        gpu_ = std::move(*opened);
        const kernels::DeviceInfo& device = gpu_->info();
        host_.say(fmt::format("computing with {} on {} ({})", name_of(backend_of(device.api)), device.name,
                              device_id(device)));
        return {};
    }

    Status start(const LoadedCheckpoint& loaded) {
        const Processor processor{gpu_.get(), *workers_, [this](std::string_view text) { host_.say(text); }};
        if (const Status checked = computation_->check(processor); !checked) {
            return fail("the known-answer test failed: {}", checked.error().message);
        }
        for (const std::string& complaint : loaded.complaints) {
            host_.say(complaint + (loaded.state.empty() ? "; starting from the beginning" : "; using the other one"));
        }
        if (Status started = computation_->start(processor, loaded.state); !started) return started;
        if (!loaded.state.empty()) host_.say(fmt::format("resumed from the checkpoint at {:.1f}%", 100 * fraction()));
        return {};
    }

    Ending compute() {
        Slicer slicer(computation_->width());
        MonoTime last_checkpoint = mono_now();
        while (steps_left() > 0) {
            host_.show_progress(fraction());
            if (!host_.keep_going()) return stop();

            const std::uint64_t count = std::min(slicer.next(), steps_left());
            const MonoTime before = mono_now();
            if (const Status advanced = computation_->advance(count); !advanced) return failed(advanced.error());
            const MonoTime after = mono_now();
            slicer.record(count, after - before);

            if (steps_left() > 0 && after - last_checkpoint >= host_.options().checkpoint_period) {
                if (const auto saved = checkpoint(); !saved) return failed(saved.error());
                last_checkpoint = mono_now();
            }
        }
        host_.show_progress(1);
        if (const Status finished = computation_->finish(); !finished) {
            // A full disk should not cost the work as well.
            if (finished.error().kind != ErrorKind::none) (void)checkpoint();
            return failed(finished.error());
        }
        if (!keep_checkpoints_) checkpoints_->remove();
        return {};
    }

    Ending stop() {
        if (computation_->steps_done() == 0) return {Ending::Kind::stopped, "stopped before the work began"};
        const auto saved = checkpoint();
        if (!saved) return {Ending::Kind::stopped, "stopped without a checkpoint: " + saved.error().message};
        return {Ending::Kind::stopped,
                fmt::format("stopped at {:.1f}%, {} a checkpoint", 100 * fraction(), *saved ? "with" : "without")};
    }

    // False if the disk would not take it, which is no reason to give up.
    Result<bool> checkpoint() {
        auto state = computation_->save();
        if (!state) return fail(state);
        const Status written = checkpoints_->save(std::move(*state));
        if (written) host_.checkpointed();
        if (!written && !disk_failing_) host_.say("no checkpoint was made: " + written.error().message);
        disk_failing_ = !written;
        return written.has_value();
    }

    Ending failed(const Error& error) const {
        if (gpu_ && gpu_->fault()) return ending_for(*gpu_->fault());
        return {Ending::Kind::failed, error.message};
    }

    std::uint64_t steps_left() const { return computation_->steps() - computation_->steps_done(); }

    double fraction() const {
        const std::uint64_t steps = computation_->steps();
        return steps == 0 ? 1 : static_cast<double>(computation_->steps_done()) / static_cast<double>(steps);
    }

    Host& host_;
    bool keep_checkpoints_;
    bool disk_failing_ = false;
    std::optional<kernels::Workers> workers_;
    std::unique_ptr<kernels::Gpu> gpu_;
    std::unique_ptr<Computation> computation_;
    std::optional<Checkpoints> checkpoints_;
};

}  // namespace

int run(const Options& options, const Prepare& prepare) {
    std::fesetenv(FE_DFL_ENV);  // loading Debian's BOINC library makes the processor take subnormal numbers for zero

    // A client may start a finished task again if its quit crossed the finish, and it empties the slot itself.
    const bool under_client = started_by_client();
    const std::unique_ptr<Host> host = under_client ? make_boinc_host(options) : make_terminal_host(options);
    std::optional<Run> running(std::in_place, *host, under_client);
    Ending ending;
    try {
        ending = running->carry_out(prepare);
    } catch (const std::bad_alloc&) {
        ending = {Ending::Kind::failed, "this computer has too little memory for the job"};
    }
    // The next task may have the card's memory while this one exits. A failed driver is left alone, as it may
    // hang.
    if (ending.kind == Ending::Kind::finished) running.reset();
    return host->end(ending);
}

}  // namespace holdfast::runtime
