// Debian's stock client, in the directory of a TestClient that is not running.
#pragma once

#include "tests/e2e/test_client.h"

namespace holdfast::test {

// ./dev unpacks them under build/stock, because installing their package would start a BOINC client.
std::string stock_program(const std::string& name);

// Moves this process, which must have one thread, to a network that has only loopback.
Status enter_private_network();

class StockClient {
public:
    explicit StockClient(TestClient& place, const std::vector<std::string>& flags = {});  // returns when it answers
    StockClient(const StockClient&) = delete;
    StockClient& operator=(const StockClient&) = delete;
    ~StockClient();  // stops it and its tasks, and prints its log if the test has failed

    Ended boinccmd(const std::vector<std::string>& words) const;
    std::string log() const { return child_.out() + child_.err(); }

private:
    Path directory_;
    Child child_;
};

}  // namespace holdfast::test
