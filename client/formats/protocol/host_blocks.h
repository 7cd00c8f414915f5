// The blocks that describe this host alike to schedulers, applications and managers.
#pragma once

#include <vector>

#include "client/core/model/scheduler_messages.h"
#include "xml/writer.h"

namespace holdfast {

// A scheduler ignores <coprocs> inside <host_info>; applications and managers look for it there.
enum class CoprocsInside { no, yes };
enum class WithRequests { no, yes };
enum class WithFiles { no, yes };

void write_host_info(xml::Writer& out, const HostInfo& host, const std::vector<CardGroup>& cards, CoprocsInside inside);
void write_coprocs(xml::Writer& out, const std::vector<CardGroup>& cards, WithRequests requests);
void write_platforms(xml::Writer& out, const std::vector<std::string>& platforms);

// PREFIXmajor_version, PREFIXminor_version and PREFIXrelease of the stock release whose protocol we speak.
void write_client_version(xml::Writer& out, std::string_view prefix);

void write_markup(xml::Writer& out, std::string_view name, std::string_view markup);  // nothing if it is empty

void write_version_key(xml::Writer& out, const VersionKey& key);  // in a <result>
void write_file_ref(xml::Writer& out, const FileRef& ref);
void write_app_version(xml::Writer& out, const VersionSpec& version, WithFiles files);

}  // namespace holdfast
