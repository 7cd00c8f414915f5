// The operations served, besides the login.
#pragma once

#include <string_view>

namespace holdfast::guirpc {

struct Call;

enum class Access {
    local,  // a peer on this machine needs no login
    login,
};

struct Operation {
    std::string_view name;
    Access access;
    void (*serve)(Call& call);
};

const Operation* find_operation(std::string_view name);

}  // namespace holdfast::guirpc
