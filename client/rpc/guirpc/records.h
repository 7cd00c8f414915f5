// The operations that show what has accumulated: notices, credit, reports, traffic and disk space.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

enum class Readers { anyone, owner };

void write_notices(Call& call, Readers readers);
void write_statistics(Call& call);
void write_old_results(Call& call);
void write_traffic(Call& call);
void write_disk_usage(Call& call);
void write_newer_version(Call& call);

}  // namespace holdfast::guirpc
