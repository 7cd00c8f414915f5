// Measures a simulated host's scheduling from outside: by its processes and its servers' books, not the client's word.
#pragma once

#include "tests/sim/world.h"

namespace holdfast::sim {

struct Idleness {
    double idle = 0;      // samples, for each device
    double possible = 0;  // in which it worked, or suitable work was obtainable

    double part() const { return possible > 0 ? idle / possible : 0; }
};

struct Marks {
    Idleness cards;
    Idleness cpus;
    int tasks = 0;
    int missed = 0;
    int held_up = 0;                    // done in time, but reported late for an outage of their project
    std::optional<double> share_error;  // the largest, in points; none if the shares cannot be met
    double fill_as_known = 0;           // the most that was queued, over the buffer and one task for each device
    double fill_in_truth = 0;
    std::map<std::string, double> idle_reasons;  // samples, by the client's word
};

class Meter {
public:
    explicit Meter(World& world);

    void sample();
    Marks marks() const;

private:
    struct Books {
        std::map<std::string, std::vector<bool>> suits;  // each application and each card
        double card_work = 0;
        double cpu_work = 0;
        double ideal_work = 0;  // on cards if it uses any, else on CPUs
        std::optional<WallTime> last_down;
        std::set<std::string> finished_apps;
    };

    struct Census {
        std::map<std::string, int> by_app;
        std::map<const Site*, int> by_site;
        std::set<std::string> loaded;
        std::set<DeviceId> busy;
        double cpus = 0;
        double card_cpus = 0;
    };

    Census count_processes();
    bool has_waiting(const Site& site, const App& app, const Census& census) const;
    bool is_obtainable(const Site& site, const App& app, const Census& census) const;
    int limit_of(const Site& site, const App& app) const;
    void note_idle_cpus(const Site& site);
    void replied(const Site& site, const SchedulerReply& reply);
    void weigh_queue(bool on_cards);
    std::optional<double> share_error(bool on_cards) const;
    void share_ideally(double cpus);

    World& world_;
    std::map<const Site*, Books> books_;
    std::map<std::string, const Site*> site_of_app_;

    Marks marks_;
};

}  // namespace holdfast::sim
