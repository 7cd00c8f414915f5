// The operations that only look. Each writes the body of its reply.
#pragma once

#include "client/engine/control.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::guirpc {

void write_server_version(const Control& control, xml::Writer& out);
void write_status(const Control& control, xml::Writer& out);
void write_state(const Control& control, xml::Writer& out);
void write_results(const Control& control, xml::Element request, xml::Writer& out);
void write_projects(const Control& control, xml::Writer& out);
void write_simple_info(const Control& control, xml::Writer& out);
void write_screensaver_tasks(const Control& control, xml::Writer& out);
void write_transfers(const Control& control, xml::Writer& out);
void write_host(const Control& control, xml::Writer& out);
void write_preferences(const Control& control, xml::Writer& out);
void write_messages(const Control& control, xml::Element request, xml::Writer& out);
void write_message_count(const Control& control, xml::Writer& out);
void write_notices(const Control& control, xml::Element request, xml::Writer& out);

}  // namespace holdfast::guirpc
