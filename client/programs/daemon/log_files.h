// The files that our output goes to, and their rotation.
#pragma once

#include "api/os/files.h"
#include "client/core/model/settings.h"

namespace holdfast {

Status redirect_output(const Path& directory);  // to stdoutdae.txt and stderrdae.txt

// If standard output or standard error is one of the log files in the directory, and that is larger than the options
// allow, it takes the place of the old one and a new one is begun. Output that goes anywhere else is left alone.
void rotate_logs(const Path& directory, const Options& options);

}  // namespace holdfast
