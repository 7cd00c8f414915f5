#include "client/host/machine.h"

#include "client/host/cpu_speed.h"
#include "client/host/host_facts.h"
#include "client/host/sleep_notices.h"

namespace holdfast {
namespace {

class LinuxMachine final : public Machine {
public:
    LinuxMachine(Loop& loop, bool skip_benchmarks) : loop_(loop), skip_benchmarks_(skip_benchmarks) {}

    void listen(Listener& listener) override {
        sleep_.emplace(loop_, [&listener](bool going) { going ? listener.going_to_sleep() : listener.woke(); });
    }

    void benchmark() override {
        skip_benchmarks_ = false;
        speed_.reset();
    }

    HostInfo describe() override {
        HostInfo host = host_facts();
        if (skip_benchmarks_) return host;
        if (!speed_) {
            speed_ = measure_cpu_speed();
            measured_ = wall_now();
        }
        host.cpu_flops = speed_->flops;
        host.cpu_iops = speed_->iops;
        host.benchmarked = measured_;
        return host;
    }

    void ready_to_sleep() override {
        if (sleep_) sleep_->ready();
    }

private:
    Loop& loop_;
    bool skip_benchmarks_;
    std::optional<CpuSpeed> speed_;
    WallTime measured_;
    std::optional<SleepNotices> sleep_;
};

}  // namespace

std::unique_ptr<Machine> make_machine(Loop& loop, bool skip_benchmarks) {
    return std::make_unique<LinuxMachine>(loop, skip_benchmarks);
}

}  // namespace holdfast
