// What the client tells systemd: that it is ready or stopping, the line that `systemctl status` shows, and its log.
#pragma once

#include <string>

#include "client/core/model/event_log.h"

namespace holdfast {

// It does nothing outside a service of Type=notify, and has no timer.
class ServiceNotifier {
public:
    ServiceNotifier();

    bool is_listened_to() const { return listened_to_; }
    void ready() const;
    void stopping() const;
    void show(const std::string& status);  // sends the line if it has changed

private:
    bool listened_to_;
    std::string shown_;
};

bool output_is_journal();
void write_to_journal(const Message& message);  // with a priority, and without a time

}  // namespace holdfast
