#include "client/wire/statistics.h"

namespace holdfast {

void write_project_statistics(xml::Writer& out, const Project& project) {
    out.open("project_statistics");
    out.text("master_url", project.url);
    for (const CreditDay& credit : project.credit_history) {
        out.open("daily_statistics");
        out.real("day", unix_seconds(credit.day));
        out.real("user_total_credit", credit.user);
        out.real("user_expavg_credit", credit.user_recent);
        out.real("host_total_credit", credit.host);
        out.real("host_expavg_credit", credit.host_recent);
        out.close();
    }
    out.close();
}

}  // namespace holdfast
