// Authentication on TCP, which other users' programs and any web page in the user's browser can reach.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "api/base/time.h"
#include "client/io/http/server.h"

namespace holdfast {
class Control;
}

namespace holdfast::web {

http::Reply unauthorized_reply();

class Auth {
public:
    Auth(const Control& clock, std::string password);

    void set_port(int port);  // browsers share cookies between ports, so each port's has a name of its own

    // Each gives the refusal, if there is one.
    std::optional<http::Reply> check_source(const http::Request& request) const;
    std::optional<http::Reply> check_credentials(const http::Request& request);

    // Each sets the cookie, or refuses.
    http::Reply log_in_by_password(const http::Request& request, std::string_view password);
    http::Reply log_in_by_token(std::string_view token);
    http::Reply log_out(const http::Request& request);

    // For a stream, which must end when its session does.
    std::function<bool()> still_authorised(const http::Request& request);

    std::string new_token();

private:
    struct Secret {
        std::string text;
        MonoTime until;
    };
    struct FailedLogins {
        int failures = 0;
        MonoTime last;
    };

    MonoTime now() const;
    std::string issue(std::deque<Secret>& secrets, Seconds life);
    std::deque<Secret>::iterator find(std::deque<Secret>& secrets, std::string_view text);
    std::string_view cookie_in(const http::Request& request) const;
    std::optional<http::Reply> check_password(const std::string& peer, bool right);
    http::Reply open_session();

    const Control& clock_;
    std::string password_;
    std::string machine_name_;
    std::string cookie_name_ = "holdfast";
    std::deque<Secret> sessions_;
    std::deque<Secret> tokens_;
    std::map<std::string, FailedLogins> failed_logins_;
};

}  // namespace holdfast::web
