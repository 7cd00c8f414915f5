// The arguments of test-app: each member is an option, written --step-ms 10 or, for a bool, --busy.
#pragma once

#include <string>

namespace holdfast::test {

struct AppOptions {
    int steps = 10;
    int step_ms = 10;
    int checkpoint_every = 0;  // steps; 0: never
    bool busy = false;         // spends its steps on the CPU, not asleep
    bool quiet = false;        // reports no progress
    std::string wait_for;      // goes on using its card after the last step until this file exists

    // none | init_data | opencl (boinc_get_opencl_ids) | argument (--device, else 0) | zero |
    // export (puts the number that it was given into CUDA_VISIBLE_DEVICES)
    std::string card = "none";
    int device = 0;
    int card_mebibytes = 0;       // allocated through CUDA
    std::string unsuitable_card;  // on the card with this UUID, or "any", fails as a build for another architecture
    bool cpu_fallback = false;    // carries on if it sees no card

    // finish:STATUS | exit:CODE | signal:NUMBER | temporary:DELAY | linger (a finish file, but no exit) |
    // false-cue (logs boinc_finish(0) and stays) | silent (stays, and does nothing)
    std::string trouble;
    int trouble_at = 0;    // the step, or the first after it on resuming; the last step means after the output
    int trouble_runs = 0;  // only in so many of its first runs in this directory; 0: always
    std::string say;       // a line for stderr, just before the trouble

    bool trickle = false;       // sends one after the last step, and waits for an answer
    bool upload_early = false;  // waits for its output to be uploaded before it finishes

    bool ignore_quit = false;
    bool quick_finish = false;  // skips the two seconds that boinc_finish sleeps
    bool wrapper = false;  // leaves the work to a child in a session of its own, passes --device on, and never kills it
    bool alone = false;    // does not start the BOINC library, and so reads no messages
};

// Exits with 2 on anything that it does not know.
AppOptions parse_app_options(int argc, char** argv);

}  // namespace holdfast::test
