// Notices, without polling, that a card or its driver came or went.
#pragma once

#include "api/os/folder_watch.h"
#include "client/io/loop/loop.h"

namespace holdfast::device {

class Hotplug {
public:
    // `changed` is called once for a burst of events.
    Hotplug(Loop& loop, Path root, Watch::Action changed);

private:
    void watch_directories();
    void read_nodes();
    void read_uevents();
    void note();

    Path root_;
    Result<FolderWatch> nodes_ = FolderWatch::create();
    Fd uevents_;
    Watch nodes_watch_;
    Watch uevents_watch_;
    Watch settle_;
};

// Whether a kernel uevent (fields with NULs between) is about a card or a card's driver.
bool concerns_cards(std::string_view uevent);

}  // namespace holdfast::device
