// A project's credit history, as statistics_*.xml and GUI RPC both have it.
#pragma once

#include "client/model/project.h"
#include "xml/writer.h"

namespace holdfast {

void write_project_statistics(xml::Writer& out, const Project& project);

}  // namespace holdfast
