// The former names of what client/io/socket/listener.h and api/os/socket.h declare.
#pragma once

#include "client/io/socket/listener.h"

namespace holdfast::http {

using holdfast::connect_unix;
using holdfast::listen_loopback;
using holdfast::listen_unix;
using holdfast::port_of;

}  // namespace holdfast::http
