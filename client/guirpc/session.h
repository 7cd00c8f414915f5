// One peer's conversation: its login, and what it may therefore ask.
#pragma once

#include <string>
#include <string_view>

#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {
class Control;
}

namespace holdfast::guirpc {

struct Answer {
    std::string text;   // empty: this request gets no reply
    bool last = false;  // hang up after it
};

class Session {
public:
    Session(Control& control, std::string password, bool local)
        : control_(control), password_(std::move(password)), local_(local) {}

    Answer answer(std::string_view request);
    bool logged_in() const { return logged_in_; }

private:
    // Each returns whether the conversation goes on.
    bool dispatch(xml::Element request, xml::Writer& out);
    bool challenge(xml::Writer& out);
    bool check_proof(xml::Element request, xml::Writer& out);

    Control& control_;
    std::string password_;
    bool local_;
    std::string nonce_;  // given out and not yet used
    bool logged_in_ = false;
    bool warned_ = false;
};

}  // namespace holdfast::guirpc
