#include "app/lucas/worktodo.h"

#include <algorithm>
#include <array>
#include <span>

#include "api/base/text.h"

namespace holdfast::lucas {
namespace {

using Fields = std::span<const std::string_view>;

constexpr std::array<std::string_view, 8> other_work{"factor", "pfactor", "pminus1", "pplus1",
                                                     "ecm",    "ecm2",    "cert",    "advancedtest"};

// k,b,n,c[,bits factored,tests saved[,base,residue type]][,"known factors"] for k b^n + c, or the exponent alone.
Result<std::string_view> prp_exponent(Fields fields) {
    if (fields.size() == 1) return fields[0];
    if (fields.size() < 4) return fail("a PRP line needs k,b,n,c, as in PRP=1,2,9689,-1");
    if (parse_integer(fields[0]) != 1 || parse_integer(fields[1]) != 2 || parse_integer(fields[3]) != -1) {
        return fail("only Mersenne numbers can be tested, for which k,b,n,c is 1,2,n,-1");
    }
    if (std::ranges::any_of(fields, [](std::string_view field) { return field.starts_with('"'); })) {
        return fail("the line has known factors, and cofactors cannot be tested");
    }
    const auto differs = [fields](std::size_t i, int usual) {
        return i < fields.size() && parse_integer(fields[i]) != usual && parse_integer(fields[i]) != 0;
    };
    if (differs(6, 3)) return fail("only base 3 can be used, not {}", fields[6]);
    // Without factors, type 5 is the same as type 1.
    if (differs(7, 1) && differs(7, 5)) return fail("only residues of type 1 can be given, not of type {}", fields[7]);
    return fields[2];
}

Result<Job> read_job(Method method, std::string_view value, std::optional<std::uint64_t> most_iterations) {
    std::vector<std::string_view> all = split(value, ',');
    for (std::string_view& field : all) field = trim(field);
    Fields fields = all;
    Job job;
    if (fields.size() > 1 && (is_assignment(fields[0]) || to_lower(fields[0]) == "n/a" || fields[0] == "0")) {
        if (is_assignment(fields[0])) job.assignment = fields[0];
        fields = fields.subspan(1);
    }
    const Result<std::string_view> exponent = method == Method::prp ? prp_exponent(fields) : fields[0];
    if (!exponent) return fail(exponent);
    const auto task = make_task(*exponent, method, most_iterations);
    if (!task) return fail(task);
    job.task = *task;
    return job;
}

}  // namespace

Worktodo read_worktodo(std::string_view bytes, std::optional<std::uint64_t> most_iterations) {
    std::string text = decode_text(bytes);
    // A lone CR ends a line too. Otherwise the lines after it would pass for unused fields, and be dropped in silence.
    for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos; ++at) {
        if (text[at + 1] != '\n') text[at] = '\n';
    }
    Worktodo worktodo;
    std::size_t number = 0;
    for (std::string_view line : split(text, '\n')) {
        ++number;
        line = trim(line);
        if (line.empty() || contains("#;[", line.substr(0, 1)) || line.starts_with("//")) continue;
        const std::size_t equals = line.find('=');
        const std::string kind = equals == std::string_view::npos ? "" : to_lower(trim(line.substr(0, equals)));
        const bool prp = kind == "prp" || kind == "prpdc";
        if (prp || kind == "test" || kind == "doublecheck") {
            auto job = read_job(prp ? Method::prp : Method::lucas_lehmer, line.substr(equals + 1), most_iterations);
            if (job) worktodo.jobs.push_back(std::move(*job));
            if (!job) worktodo.errors.push_back(fmt::format("line {}: {}", number, job.error().message));
        } else if (std::ranges::find(other_work, kind) != other_work.end()) {
            worktodo.notes.push_back(
                fmt::format("line {}: {} is work for another program", number, line.substr(0, equals)));
        } else {
            worktodo.errors.push_back(fmt::format(
                "line {}: \"{}\" does not begin with Test=, DoubleCheck= or PRP=", number, line.substr(0, 60)));
        }
    }
    return worktodo;
}

}  // namespace holdfast::lucas
