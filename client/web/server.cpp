#include "client/web/server.h"

#include "client/engine/control.h"
#include "client/loop/loop.h"
#include "client/web/routes.h"

namespace holdfast {
namespace {

constexpr std::size_t max_body_bytes = std::size_t{1} << 20;
constexpr unsigned socket_mode = 0660;  // the client's group may be given the password

class Server final : public ApiServer {
public:
    Server(Loop& loop, Control& control, std::string password)
        : control_(control),
          password_(std::move(password)),
          quit_(Watch::timer(loop, [&control] { control.quit(); })),
          local_(loop, max_body_bytes, [this](const http::Request& request) { return answer(request); }) {}

    Status listen(const Path& socket) { return local_.accept_on(socket, socket_mode); }

private:
    http::Reply answer(const http::Request& request) {
        if (!http::bears(request, password_)) {
            return http::error_reply(http::Problem::unauthorized,
                                     "the password is wrong or missing: it is the first line of gui_rpc_auth.cfg");
        }
        web::Call call(control_, request);
        http::Reply reply = web::route(call);
        // A later turn of the loop, so that the reply is on its way before the loop can end.
        if (call.quit_wanted) quit_.fire_after(Seconds(0));
        return reply;
    }

    Control& control_;
    std::string password_;
    Watch quit_;
    http::Server local_;
};

}  // namespace

Result<std::unique_ptr<ApiServer>> serve_api(Loop& loop, Control& control, const Path& data_directory,
                                             std::string password) {
    auto server = std::make_unique<Server>(loop, control, std::move(password));
    if (const Status listening = server->listen(data_directory / api_socket_name); !listening) return fail(listening);
    return server;
}

}  // namespace holdfast
