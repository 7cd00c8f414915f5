#include "client/engine/timesheet.h"

#include <cmath>

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds memory = 10 * 24h;           // as BOINC's, for which servers are tuned
constexpr Seconds longest_absence = 14 * 24h;  // more is a clock that was set, or says nothing of the coming days

void blend(double& average, double value, Seconds time) {
    if (time > 0s) average = value + (average - value) * std::exp(-time / memory);
}

}  // namespace

Timesheet::Timesheet(Context& context)
    : context_(context),
      now_(context.state().client.availability),
      counted_(context.started.mono),
      asleep_(context.ports.clock.time_asleep()),
      saved_(counted_) {
    const Seconds absence = context.started.wall - now_.measured;
    if (absence < longest_absence) blend(now_.on, 0, absence);
    now_.measured = context.started.wall;
    context.ledger.edit_client().availability = now_;
}

void Timesheet::step(Agenda& agenda) {
    const Snapshot snapshot = context_.snapshot();
    const MonoTime now = snapshot.now.mono;
    const Seconds passed = now - std::exchange(counted_, now);
    blend(now_.on, 1, passed);
    blend(now_.active, cpu_share_, passed);
    blend(now_.gpu_active, gpu_share_, passed);
    const Seconds slept = context_.ports.clock.time_asleep() - asleep_;
    if (slept >= 1s) {
        if (slept < longest_absence) blend(now_.on, 0, slept);
        asleep_ += slept;
    }
    now_.measured = snapshot.now.wall;
    cpu_share_ = snapshot.computing_stopped ? 0 : duty_cycle(snapshot);
    gpu_share_ = snapshot.gpus_stopped ? 0 : cpu_share_;

    if (now - saved_ >= 10min || context_.quitting) {
        saved_ = now;
        context_.ledger.edit_client().availability = now_;
    }
    agenda.at(saved_ + 1h);  // or a power cut would turn idle days into absent ones
}

}  // namespace holdfast
