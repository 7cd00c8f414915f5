// The limit on open files, which is often 1,024: too few for a host with many CPUs, transfers and managers.
#pragma once

namespace holdfast {

// Up to the hard limit. HOLDFAST_FILE_LIMIT tells the supervisors the old one, which tasks get back, as select() needs.
void raise_file_limit();

}  // namespace holdfast
