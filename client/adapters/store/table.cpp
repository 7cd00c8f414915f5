#include "client/adapters/store/table.h"

#include "api/base/text.h"
#include "client/adapters/store/schema.h"

namespace holdfast {
namespace {

class NameCells final : public Cells {
public:
    NameCells() : Cells(false, {}) {}

    void cell(const char* name, std::int64_t& /*value*/) override { names.emplace_back(name); }
    void cell(const char* name, double& /*value*/) override { names.emplace_back(name); }
    void cell(const char* name, std::string& /*value*/) override { names.emplace_back(name); }

    std::vector<std::string> names;
};

class BindCells final : public Cells {
public:
    BindCells(sql::Statement& statement, Now time) : Cells(false, time), statement_(statement) {}

    void cell(const char* name, std::int64_t& value) override {
        statement_.bind(index_++, value);
        sum_ += cell_sum(name, static_cast<double>(value));
    }
    void cell(const char* name, double& value) override {
        statement_.bind(index_++, value);
        sum_ += cell_sum(name, value);
    }
    void cell(const char* name, std::string& value) override {
        statement_.bind(index_++, value);
        sum_ += cell_sum(name, value);
    }

    void seal() { statement_.bind(index_, static_cast<std::int64_t>(sum_)); }

private:
    sql::Statement& statement_;
    int index_ = 0;
    std::uint64_t sum_ = 0;
};

class ColumnCells final : public Cells {
public:
    ColumnCells(const sql::Statement& statement, Now time) : Cells(true, time), statement_(statement) {}

    void cell(const char* /*name*/, std::int64_t& value) override { value = statement_.integer(index_++); }
    void cell(const char* /*name*/, double& value) override { value = statement_.real(index_++); }
    void cell(const char* /*name*/, std::string& value) override { value = statement_.text(index_++); }

private:
    const sql::Statement& statement_;
    int index_ = 0;
};

}  // namespace

Table::Table(sql::Database& database, std::string name, const Row& columns, int key_size)
    : database_(database), name_(std::move(name)), key_size_(key_size) {
    NameCells cells;
    columns(cells);
    columns_ = std::move(cells.names);
}

Status Table::prepare() {
    const std::string marks = join(std::vector<std::string>(columns_.size(), "?"), ", ");
    const std::string key = join({columns_.begin(), columns_.begin() + key_size_}, " = ? AND ");
    auto put = database_.prepare(
        fmt::format("INSERT OR REPLACE INTO {} ({}, checksum) VALUES ({}, ?)", name_, join(columns_, ", "), marks));
    auto erase = database_.prepare(fmt::format("DELETE FROM {} WHERE {} = ?", name_, key));
    if (!put || !erase) return fail(put ? erase : put);
    put_ = std::move(*put);
    erase_ = std::move(*erase);
    return {};
}

Status Table::put(const Row& row, Now now) {
    BindCells cells(put_, now);
    row(cells);
    cells.seal();
    return put_.run();
}

Status Table::erase(const Row& key) {
    BindCells cells(erase_, {});
    key(cells);
    return erase_.run();
}

Status Table::load(const Row& row, Now now, const std::string& filter, const std::vector<sql::Value>& arguments) const {
    bool damaged = false;
    const auto read = [&](const sql::Statement& found) {
        ColumnCells cells(found, now);
        if (!damaged) row(cells);
        damaged |= cells.damaged;
    };
    const Status loaded =
        database_.query(fmt::format("SELECT {} FROM {} {}", join(columns_, ", "), name_, filter), arguments, read);
    return damaged ? fail("a list in one of its rows is damaged") : loaded;
}

}  // namespace holdfast
