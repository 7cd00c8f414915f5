// Tells systemd that the client is ready or stopping, and gives it the line that `systemctl status` shows.
#pragma once

#include <string>

#include "client/core/engine/control.h"

namespace holdfast {

// It does nothing outside a service of Type=notify, and has no timer.
class ServiceNotifier {
public:
    ServiceNotifier();

    void ready() const;
    void stopping() const;
    void show(const Control& control);  // sends the line if it has changed

private:
    bool listened_to_;
    std::string shown_;
};

}  // namespace holdfast
