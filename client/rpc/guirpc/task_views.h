// Tasks, and the records that they refer to, as stock front ends expect them.
#pragma once

#include <tuple>

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

// Serves one reply.
class TaskWriter {
public:
    TaskWriter(const Backend& backend, xml::Writer& out)
        : control_(backend.control),
          state_(control_.state()),
          data_directory_(backend.data_directory),
          now_(control_.now()),
          out_(out) {}

    enum class Which { all, started, running };

    void write_results(Which which);
    void write_work_of(ProjectId project);  // its apps, versions, workunits and results, in that order

private:
    void write_workunit(const Task& task);
    void write_result(const Task& task, const TaskView& view);
    void write_reason(const Reason& reason);
    void write_process(const Task& task, const TaskView& view);
    void write_graphics(const Task& task);
    void write_resources(const TaskView& view);

    // Long queues repeat the same few texts, so the last of each is kept as written.
    template <class Key>
    struct Cached {
        std::optional<Key> key;
        std::string markup;
    };

    template <class Key, class Write>
    void write_cached(Cached<Key>& cached, const Key& key, const Write& write);

    struct Figures {
        Seconds cpu, elapsed;
        int exit_status, state;
        WallTime deadline, received;
        Seconds remaining;

        bool operator==(const Figures&) const = default;
    };
    using Bounds = std::tuple<VersionId, double, double, double, double>;

    const Control& control_;
    const State& state_;
    const std::string& data_directory_;
    Now now_;
    xml::Writer& out_;
    Cached<VersionId> origin_;
    Cached<Figures> figures_;
    Cached<Bounds> bounds_;
    Cached<Reason> reason_;
    Cached<Usage> resources_;
};

}  // namespace holdfast::guirpc
