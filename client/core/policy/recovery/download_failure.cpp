#include "client/core/policy/recovery/download_failure.h"

namespace holdfast {

using namespace std::chrono_literals;

MonoTime earliest_last_answer(const BadAnswers& answers) {
    if (answers.foreign) return answers.first + 1h;
    return answers.other_file_arrived ? answers.first : answers.first + 30s;
}

bool wants_contact(const BadAnswers& answers) {
    return !answers.foreign || answers.last >= earliest_last_answer(answers);
}

bool is_projects_fault(const BadAnswers& answers) {
    return answers.retried_since && answers.last >= earliest_last_answer(answers);
}

bool has_failed_too_long(int failures, Seconds since_first) {
    return failures >= 300 && since_first > 90 * 24h;  // the count keeps a jump of the clock from ending it
}

}  // namespace holdfast
