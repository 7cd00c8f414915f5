// Who may read a settings file.
#pragma once

#include "client/formats/settings/reader.h"

namespace holdfast {

// Only its owner, if it is a cc_config.xml with a proxy's password.
inline unsigned settings_mode(std::string_view text, unsigned otherwise) {
    Options options;
    read_cc_config(text, options);
    return options.proxy.http_user_passwd.empty() && options.proxy.socks5_user_passwd.empty() ? otherwise : 0600;
}

}  // namespace holdfast
