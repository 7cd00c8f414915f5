// One request to the API, and the checked reading of what it names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "client/engine/control.h"
#include "client/http/json_reply.h"
#include "client/web/words.h"

namespace holdfast::web {

using http::Json;
using http::Reply;

// A reader that meets something wrong returns nothing and keeps the first complaint, so a handler reads all that it
// needs and then checks once.
class Call {
public:
    Call(Control& client, const http::Request& asked) : control(client), request(asked) {}

    Control& control;
    const http::Request& request;
    Json body;
    bool quit_wanted = false;

    std::string_view subject() const;  // the path's segment after the collection's name

    const Task* task(std::string_view id);
    const Project* project(std::string_view id);
    const Device* device(std::string_view selector);

    std::string_view parameter(std::string_view name) const;
    std::int64_t count(std::string_view name, std::int64_t otherwise, std::int64_t most);
    std::string text_field(std::string_view name);
    std::optional<Seconds> duration_field();

    template <class Value, std::size_t size>
    Value choice(std::string_view what, std::string_view given, const Words<Value, size>& words) {
        std::string known;
        for (const auto& [value, word] : words) {
            if (word == given) return value;
            known += fmt::format("{}{}", known.empty() ? "" : ", ", word);
        }
        complain(http::Problem::bad_request, fmt::format("{} cannot be \"{}\": it is one of {}", what, given, known));
        return {};
    }

    void complain(http::Problem problem, std::string message);
    bool failed() const { return complaint_.has_value(); }
    Reply failure() const { return http::error_reply(problem_, complaint_.value_or("")); }

private:
    http::Problem problem_ = http::Problem::bad_request;
    std::optional<std::string> complaint_;
};

}  // namespace holdfast::web
