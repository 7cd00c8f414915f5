#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

std::function<void(const Call::Body&)> Call::reply_later() {
    put_off = true;
    return [weak = std::weak_ptr(peer)](const Body& body) {
        const auto waiting = weak.lock();
        if (!waiting) return;
        xml::Writer reply;
        reply.open("boinc_gui_rpc_reply");
        body(reply);
        waiting->send(reply.take());
    };
}

}  // namespace holdfast::guirpc
