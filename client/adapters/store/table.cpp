#include "client/adapters/store/table.h"

#include "api/base/text.h"
#include "client/adapters/store/integrity.h"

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

Table::Table(sql::Database& database, std::string select, sql::Statement put, sql::Statement erase)
    : database_(&database), select_(std::move(select)), put_(std::move(put)), erase_(std::move(erase)) {}

Result<Table> Table::open(sql::Database& database, const std::string& name, const Row& columns, int key_size) {
    NameCells cells;
    columns(cells);
    const std::string names = join(cells.names, ", ");
    const std::string marks = join(std::vector<std::string>(cells.names.size(), "?"), ", ");
    cells.names.resize(static_cast<std::size_t>(key_size));

    auto put =
        database.prepare(fmt::format("INSERT OR REPLACE INTO {} ({}, checksum) VALUES ({}, ?)", name, names, marks));
    if (!put) return fail(put);
    auto erase = database.prepare(fmt::format("DELETE FROM {} WHERE {} = ?", name, join(cells.names, " = ? AND ")));
    if (!erase) return fail(erase);
    return Table(database, fmt::format("SELECT {} FROM {} ", names, name), std::move(*put), std::move(*erase));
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

Status Table::load(const Row& row, Now now, const std::string& filter, const std::vector<std::string>& arguments) {
    auto query = database_->prepare(select_ + filter);
    if (!query) return fail(query);
    int index = 0;
    for (const std::string& argument : arguments) query->bind(index++, argument);
    for (;;) {
        const auto found = query->next_row();
        if (!found) return fail(found);
        if (!*found) return {};
        ColumnCells cells(*query, now);
        row(cells);
        if (cells.damaged) return fail("a list in one of its rows is damaged");
    }
}

}  // namespace holdfast
