#include "client/core/engine/host/host_activity.h"

#include <algorithm>

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds early_enough = 1s;  // so that looks which are nearly due share one wake-up

std::optional<Why> why_of(const std::optional<Reason>& reason) {
    return reason ? std::optional(reason->why) : std::nullopt;
}

}  // namespace

void Lookout::step(Agenda& agenda) {
    const Cadence cadence = context_.quitting ? Cadence() : cadence_of(context_.snapshot(), conditions_);
    forget_unwatched(cadence);
    ask(cadence, agenda);
    has_seen_ &= cadence.input || cadence.power || cadence.load || cadence.programs;
    context_.first_look_pending = waiting_ && !has_seen_;
    if (judge()) context_.poke();  // what must be watched depends on whether the computer is in use
    agenda.at(context_.yielding.review);
}

void Lookout::forget_unwatched(const Cadence& cadence) {
    if (!cadence.input) conditions_.idle_for.reset(), asked_.input.reset();
    if (!cadence.power) conditions_.on_battery = false, asked_.power.reset();
    if (!cadence.programs) conditions_.programs.clear(), asked_.programs.reset();
    if (cadence.load) return;
    asked_.load.reset();
    cpu_.reset();
    load_ = {};
    conditions_.overload.reset();
}

void Lookout::ask(const Cadence& cadence, Agenda& agenda) {
    const MonoTime now = context_.now().mono;
    const auto is_due = [&](std::optional<Seconds> gap, std::optional<MonoTime>& last) {
        if (!gap) return false;
        const bool due = !waiting_ && (!last || *last + *gap <= now + early_enough);
        if (due) last = now;
        // Even while an answer is awaited, since one that changes nothing brings no turn.
        agenda.at(std::max(last.value_or(now) + *gap, now + early_enough));
        return due;
    };
    const Options& options = context_.settings.options;
    Senses senses{.input = is_due(cadence.input, asked_.input),
                  .power = is_due(cadence.power, asked_.power),
                  .load = is_due(cadence.load, asked_.load),
                  .ignored_terminals = options.ignored_terminals};
    if (is_due(cadence.programs, asked_.programs)) {
        senses.programs = options.exclusive_apps;
        senses.programs.insert(senses.programs.end(), options.exclusive_gpu_apps.begin(),
                               options.exclusive_gpu_apps.end());
    }
    if (!senses.input && !senses.power && !senses.load && senses.programs.empty()) return;
    waiting_ = true;
    context_.ports.machine.sense(senses, [this, senses](const Sensed& sensed) { take(senses, sensed); });
}

void Lookout::take(const Senses& senses, const Sensed& sensed) {
    waiting_ = false;
    tell_limits(senses, sensed);
    bool cadence_changed = !std::exchange(has_seen_, true);
    if (senses.input) {
        // Near the end of a spell of use, the next look is due sooner than the last answer made it.
        cadence_changed |= context_.yielding.user_active || conditions_.idle_source != sensed.idle_source;
        conditions_.idle_for = sensed.idle_for;
        conditions_.idle_source = sensed.idle_source;
    }
    if (senses.power) conditions_.on_battery = sensed.on_battery;
    if (!senses.programs.empty()) conditions_.programs = sensed.programs;
    if (senses.load) {
        if (cpu_ && sensed.cpu && sensed.cpu->all > cpu_->all) {
            const double load = (sensed.cpu->outside - cpu_->outside) / (sensed.cpu->all - cpu_->all);
            load_.add(std::clamp(load, 0.0, 1.0), load_limit(context_.snapshot()));
        }
        cpu_ = sensed.cpu;
        conditions_.overload = load_.overload();
    }
    if (judge() || cadence_changed) context_.poke();
}

void Lookout::tell_limits(const Senses& senses, const Sensed& sensed) {
    if (senses.input && std::exchange(told_source_, sensed.idle_source) != sensed.idle_source) {
        context_.say(sensed.idle_for ? "Whether the computer is in use is seen from " + sensed.idle_source
                                     : "Neither a desktop nor a terminal tells of input, so the computer counts as "
                                       "not in use");
    }
    if (senses.load && !sensed.cpu && !std::exchange(told_no_load_, true))
        context_.say("The system does not tell the load on its CPUs, so <suspend_cpu_usage> has no effect");
    if (sensed.in_container && !std::exchange(told_container_, true)) {
        context_.say(
            "The client runs in a container. Input and programs outside it cannot be seen, so they do not "
            "count for the in-use preferences, <exclusive_app> or <exclusive_gpu_app>");
    }
}

bool Lookout::judge() {
    const Now now = context_.now();
    const Yielding before = std::exchange(context_.yielding, yielding_to(context_.settings, conditions_, now,
                                                                         context_.ports.machine.utc_offset(now.wall)));
    const Yielding& after = context_.yielding;
    const ClientRecord& client = context_.state().client;
    bool changed = before.user_active != after.user_active;
    const auto compare = [&](const char* subject, const ModeSetting& mode, std::optional<Reason> Yielding::* field) {
        if (why_of(before.*field) == why_of(after.*field)) return;
        changed = true;
        if (mode.at(now.mono) != RunMode::automatic) return;
        context_.say(after.*field ? fmt::format("{} gives way: {}", subject, describe(*(after.*field), now.mono))
                                  : fmt::format("{} no longer has to give way", subject));
    };
    compare("Computing", client.computing, &Yielding::computing);
    if (!context_.state().devices.empty()) compare("GPU computing", client.gpus, &Yielding::gpus);
    compare("Network use", client.network, &Yielding::network);
    return changed;
}

}  // namespace holdfast
