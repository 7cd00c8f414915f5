// The operations served, besides the login.
#pragma once

#include <string_view>

#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {
class Control;
}

namespace holdfast::guirpc {

enum class Access {
    local,  // a peer on this machine needs no login
    login,
};

struct Operation {
    std::string_view name;
    Access access;
    void (*serve)(Control& control, xml::Element request, xml::Writer& out);
};

const Operation* find_operation(std::string_view name);

}  // namespace holdfast::guirpc
