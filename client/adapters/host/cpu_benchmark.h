// A short measurement of one core, from which servers estimate run times until they have seen real tasks.
#pragma once

namespace holdfast {

struct CpuSpeed {
    double flops = 0;
    double iops = 0;
};

// Takes 60 ms of CPU time. It measures plain scalar code, as the stock client's Whetstone and Dhrystone do, and not
// the core's peak.
CpuSpeed measure_cpu_speed();

}  // namespace holdfast
