// The operations served, besides the login.
#pragma once

#include <string_view>

namespace holdfast::guirpc {

struct Call;

struct Operation {
    std::string_view name;
    void (*serve)(Call& call);
};

const Operation* find_operation(std::string_view name);

}  // namespace holdfast::guirpc
