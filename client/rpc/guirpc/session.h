// One peer's session: its login, and which operations it may use.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::guirpc {

struct Backend;
struct Peer;

struct Answer {
    std::string text;       // empty: this request gets no reply
    bool last = false;      // hang up after it
    bool deferred = false;  // it comes later
};

class Session {
public:
    Session(Backend& backend, std::string password, bool local);

    void send_late_replies_to(std::function<void(std::string)> send);

    // A long reply begins with the pieces given to `outlet`, if there is one, and ends with the answer's text.
    Answer answer(std::string_view request, std::function<void(std::string_view)> outlet = {});
    bool logged_in() const { return logged_in_; }

private:
    // Each returns whether the connection stays open.
    bool dispatch(xml::Element request, xml::Writer& out);
    bool challenge(xml::Writer& out);
    bool check_nonce_hash(xml::Element request, xml::Writer& out);

    Backend& backend_;
    std::shared_ptr<Peer> peer_;
    bool deferred_ = false;
    std::string password_;
    bool local_;
    std::string nonce_;  // given out and not yet used
    bool logged_in_ = false;
    bool warned_ = false;
};

}  // namespace holdfast::guirpc
