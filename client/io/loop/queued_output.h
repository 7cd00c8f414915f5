// Keeps a program at work while nobody reads its standard output or standard error.
#pragma once

namespace holdfast {

// From here on, what is written to `stdout` or `stderr` through stdio goes out on a thread, unless the stream is a
// file. Once 1 MiB waits, lines are dropped, and a later line says how many. Call it once, after any fork.
void queue_standard_output();

}  // namespace holdfast
