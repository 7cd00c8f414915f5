// Something for the user to read, which stays until it is out of date.
#pragma once

#include <cstdint>
#include <string>

#include "api/base/time.h"

namespace holdfast {

struct Notice {
    enum class From { client, scheduler, feed };

    std::int64_t number = 0;  // from 1, in each run of the client
    From from = From::client;
    std::string project;  // its title; empty for the client's own
    std::string title;
    std::string text;  // plain text: a feed's markup has been taken out
    std::string link;  // http or https, or empty
    WallTime published;
    WallTime arrived;
    bool is_private = false;  // meant for the account's owner, such as a personal message

    std::string feed;  // its address, which holds a secret: not for showing
    std::string guid;  // within the feed
};

}  // namespace holdfast
