// Projects, as stock front ends expect them.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

// Serves one reply.
class ProjectWriter {
public:
    ProjectWriter(const Backend& backend, xml::Writer& out);

    void write(const Project& project) const;
    void write_all() const;

private:
    void write_account(const Project& project) const;
    void write_contact(const Project& project) const;
    void write_shares(const Project& project) const;
    void write_resource(const Project& project, const Resource& resource) const;
    void write_flags(const Project& project) const;

    const Control& control_;
    const std::string& data_directory_;
    Now now_;
    DiskReport disk_;
    std::vector<Resource> resources_;  // of this host
    xml::Writer& out_;
};

}  // namespace holdfast::guirpc
