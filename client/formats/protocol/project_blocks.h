// A project's preferences, links and account, as scheduler replies and account files both have them.
#pragma once

#include "client/core/model/project.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {

// Each parses the block anew, so the caller may have kept it as text.
Result<ProjectPreferences> read_project_preferences(xml::Element block, std::string_view venue);
std::vector<Link> read_links(xml::Element block);

void write_ids_and_credit(xml::Writer& out, const Account& account);
void write_account(xml::Writer& out, const Account& account);  // those, and its names
void write_project_flags(xml::Writer& out, const Project& project, bool suspended);

}  // namespace holdfast
