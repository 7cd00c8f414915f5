// The operations that change something.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

Status command_project(Backend& backend, xml::Element request, ProjectCommand command);
Status command_task(Backend& backend, xml::Element request, TaskCommand command);
Status set_mode(Backend& backend, xml::Element request, ModeOf what);
Status command_transfer(Backend& backend, xml::Element request, TransferCommand command);
Status retry_network(Backend& backend, xml::Element request);
Status run_benchmarks(Backend& backend, xml::Element request);
Status run_graphics(Backend& backend, xml::Element request);
Status quit(Backend& backend, xml::Element request);

}  // namespace holdfast::guirpc
