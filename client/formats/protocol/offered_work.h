// The files, versions and tasks in a scheduler reply.
#pragma once

#include "client/core/model/scheduler_messages.h"
#include "xml/reader.h"

namespace holdfast {

// Fills in `files`, `versions` and `tasks`, and adds to `problems`.
void read_offered_work(xml::Element root, const SchedulerRequest& request, SchedulerReply& reply);

// One record, as replies and the stock client's state both have it. A failure is a clause, such as "it has no name".
Result<FileSpec> read_file_info(xml::Element info);
Result<VersionSpec> read_version(xml::Element element, xml::Element app, const HostInfo& host);
Result<OfferedTask> read_task(xml::Element result, xml::Element workunit, const HostInfo& host);

// The resources that `parent` rules out, by no_cpu and the like, each with the suffix.
std::vector<Resource> ruled_out(xml::Element parent, std::string_view suffix);

std::vector<FileRef> read_refs(xml::Element parent);

}  // namespace holdfast
