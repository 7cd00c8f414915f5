// Gets cards for a run: asks clients to give way, queues behind other people's work, and waits for unusable cards.
#pragma once

#include <map>
#include <set>

#include "client/adapters/supervision/device_requests.h"
#include "client/adapters/supervision/supervisor_link.h"
#include "client/core/model/device.h"
#include "client/core/ports/drivers.h"
#include "client/programs/run/foreground.h"
#include "client/programs/run/run.h"
#include "client/programs/run/wait_queue.h"

namespace holdfast::run {

std::string card_label(const Card& card);  // "NVIDIA 0 (NVIDIA RTX A5000)"

struct AssignedCards {
    std::vector<Card> cards;  // none for the CPU
    std::vector<ShareToLock> claims;
    EnvironmentChanges environment;
};

class CardFinder {
public:
    CardFinder(Foreground& foreground, Drivers& drivers, const LockDirectory& locks, const RunRequest& request);

    // Waits for tested, unlocked cards, preferring the last ones. Fails only if waiting cannot help.
    Result<AssignedCards> find();

    ProbeResult test(const std::vector<Card>& cards);  // the worst result
    void bar(const std::vector<Card>& cards);          // and all of the same model
    void cards_changed() { changed_ = woken_ = true; }

private:
    struct Unusable {
        Device device;
        MonoTime retest_at;
    };

    void discover();
    Result<std::vector<Card>> suitable_cards() const;
    void retest(const std::vector<Card>& cards);
    void join_queue(const std::vector<Card>& cards);
    bool is_behind(const Card& card) const;
    std::vector<Card> choose(std::vector<Card> cards) const;
    bool request_cards(const std::vector<Card>& cards);
    std::optional<AssignedCards> acquire_cards(const std::vector<Card>& cards);
    void record(const DeviceId& card, const ProbeResult& result);
    bool is_free(const DeviceId& card) const;
    bool keeps_last_cards() const;
    void explain_wait(const std::vector<Card>& cards);
    void say_once(const std::string& text);

    Foreground& foreground_;
    Drivers& drivers_;
    const LockDirectory& locks_;
    const RunRequest& request_;
    DeviceRequests device_requests_;
    WaitQueue queue_;

    Discovery latest_;
    std::vector<Card> known_;  // a card stays here while its driver is away
    bool changed_ = true;
    bool woken_ = false;
    std::optional<Resource> vendor_;  // once the program has started
    std::set<std::string> barred_models_;
    std::map<DeviceId, Unusable> unusable_;
    std::map<DeviceId, MonoTime> passed_;
    std::set<DeviceId> requested_;
    MonoTime began_;  // of this search
    std::set<std::string> said_;
};

// Hides every GPU.
Result<AssignedCards> assign_cpu(Foreground& foreground, Drivers& drivers);

}  // namespace holdfast::run
