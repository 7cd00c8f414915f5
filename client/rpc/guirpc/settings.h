// The operations on settings: their files, the proxy, and what the host says of itself.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

enum class SettingsFile { cc_config, web_preferences, local_preferences, app_config };

void get_file(Call& call, SettingsFile file);
void set_file(Call& call, SettingsFile file);
void read_files(Call& call);

void write_proxy(Call& call);
void set_proxy(Call& call);
void set_language(Call& call);
void set_host_info(Call& call);
void reset_host_info(Call& call);

}  // namespace holdfast::guirpc
