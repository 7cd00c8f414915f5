// The operations that only look. Each writes the body of its reply.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

void exchange_versions(Call& call);
void write_status(const Control& control, xml::Writer& out);
void write_state(Call& call);
void write_results(Call& call);
void write_projects(Call& call);
void write_simple_info(Call& call);
void write_screensaver_tasks(Call& call);
void write_transfers(const Control& control, xml::Writer& out);
void write_host(const Control& control, xml::Writer& out);
void write_preferences(const Control& control, xml::Writer& out);
void write_messages(const Control& control, xml::Element request, xml::Writer& out);
void write_message_count(const Control& control, xml::Writer& out);

}  // namespace holdfast::guirpc
