// What is recorded of work done and credit earned: totals, the job log, statistics and recent reports.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

void add_to_totals(const Context& context, const Task& task, Seconds elapsed, Totals& totals);
void record_task_end(Context& context, const Task& task, bool succeeded);
void record_report(Context& context, const Task& task);  // when it has been acknowledged
void record_credit(Context& context, Project& project);

}  // namespace holdfast
