// What the data directory really holds, with all that applications have unpacked there. It is measured on a thread.
#pragma once

#include <vector>

#include "client/core/engine/services.h"

namespace holdfast {

class Context;
struct DirectorySizes;

class DiskUsage {
public:
    explicit DiskUsage(Context& context) : context_(context) {}

    void step();  // measures now and then, and never wakes the client for it
    void measure(Callback<DiskReport> done);

    // Whether a scheduler request may go out with the figures at hand. If not, a turn follows when it may.
    bool is_ready_for_request();

    DiskReport report() const;                                 // by the last measurement and the present settings
    double unlisted_bytes() const { return unlisted_bytes_; }  // beyond the files and slots that the state knows

private:
    void start();
    void take(DirectorySizes sizes);

    Context& context_;
    double all_bytes_ = 0;
    double unlisted_bytes_ = 0;
    std::map<ProjectId, double> project_bytes_;
    std::int64_t entries_ = 0;
    std::optional<MonoTime> measured_;
    bool measuring_ = false;
    bool request_waits_ = false;
    std::vector<Callback<DiskReport>> askers_;
};

}  // namespace holdfast
