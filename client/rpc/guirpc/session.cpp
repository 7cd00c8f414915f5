// The login handshake, and the check that it has been made.
#include "client/rpc/guirpc/session.h"

#include <utility>

#include "api/base/secrets.h"
#include "client/formats/protocol/crypto.h"
#include "client/rpc/guirpc/call.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {

std::function<void(const Call::Body&)> Call::reply_later() {
    deferred = true;
    return [weak = std::weak_ptr(peer)](const Body& body) {
        const auto waiting = weak.lock();
        if (!waiting) return;
        xml::Writer reply;
        reply.open("boinc_gui_rpc_reply");
        body(reply);
        waiting->send(reply.take());
    };
}

Session::Session(Backend& backend, std::string password, bool local)
    : backend_(backend), peer_(std::make_shared<Peer>()), password_(std::move(password)), local_(local) {}

void Session::send_late_replies_to(std::function<void(std::string)> send) {
    peer_->send = std::move(send);
}

Answer Session::answer(std::string_view request, std::function<void(std::string_view)> outlet) {
    const auto document = xml::Document::parse(request);
    // BoincTasks Js ends some requests early, and sends their closing tag as if it were another.
    if (document && !document->root()) return {};
    xml::Writer out;
    out.stream_to(std::move(outlet));
    out.open("boinc_gui_rpc_reply");
    bool keep_open = true;
    if (document) {
        keep_open = dispatch(document->root().first_child(), out);
    } else {
        write_error(out, "The request cannot be read: " + document.error().message);
    }
    if (std::exchange(deferred_, false)) return {.deferred = true};
    out.stream_to({});  // so the text holds at least the closing tag
    return {out.take(), !keep_open};
}

bool Session::dispatch(xml::Element request, xml::Writer& out) {
    if (request.name() == "auth1") return challenge(out);
    if (request.name() == "auth2") return check_nonce_hash(request, out);
    const Operation* const operation = find_operation(request.name());
    // A task is a local peer too, so nothing that tells of the host or its accounts is open.
    const bool open_to_peer = local_ && request.name() == "exchange_versions";
    if (!open_to_peer && !logged_in_ && !password_.empty()) {
        out.flag("unauthorized");
        return !std::exchange(warned_, true);
    }
    if (operation == nullptr) {
        write_error(out, fmt::format("unrecognized op: {}", request.name()));
    } else {
        Call call{backend_, peer_, request, out};
        operation->serve(call);
        deferred_ = call.deferred;
    }
    return true;
}

bool Session::challenge(xml::Writer& out) {
    const auto nonce = random_hex(16);
    if (!nonce) {
        write_error(out, nonce.error().message);
        return false;
    }
    out.text("nonce", *nonce);
    return std::exchange(nonce_, *nonce).empty() || logged_in_;
}

bool Session::check_nonce_hash(xml::Element request, xml::Writer& out) {
    const std::string nonce = std::exchange(nonce_, {});
    const bool matches = password_.empty() || same_secret(request.text("nonce_hash"), md5_hex(nonce + password_));
    logged_in_ = !nonce.empty() && matches;
    out.flag(logged_in_ ? "authorized" : "unauthorized");
    return logged_in_;
}

}  // namespace holdfast::guirpc
