// The operations that change something.
#pragma once

#include "client/engine/control.h"
#include "xml/reader.h"

namespace holdfast::guirpc {

Status attach(Control& control, xml::Element request);
Status steer_project(Control& control, xml::Element request, ProjectCommand command);
Status steer_task(Control& control, xml::Element request, TaskCommand command);
Status set_mode(Control& control, xml::Element request, ModeOf what);
Status quit(Control& control, xml::Element request);

}  // namespace holdfast::guirpc
