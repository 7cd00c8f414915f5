// Follows a project to a new address, with its account, its files and its settings.
#pragma once

#include "client/engine/context.h"

namespace holdfast {

class Moves {
public:
    explicit Moves(Context& context) : context_(context) {}

    void announced(Project& project, const std::string& master_url);

    // For a project that has no task left and is not being contacted.
    void complete(const Project& project);
    bool is_moving(ProjectId project) const { return moving_.contains(project); }

private:
    void checked(ProjectId id, const std::string& url, const Status& answers);
    void moved(ProjectId id, const Status& renamed);
    Status check_free(const std::string& url) const;

    Context& context_;
    std::map<std::string, MonoTime> ignored_until_;  // by directory name
    std::set<ProjectId> moving_;
};

}  // namespace holdfast
