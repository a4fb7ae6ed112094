#include "subjects.h"

#include "dataset.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sg = shardgrad;

namespace {

struct Record {
  int subject;
  double dose;
  Sample sample;
};

} // namespace

std::vector<Subject> read_subjects(const std::string& path) {
  const sg::Table table = read_table(path);
  const std::vector<std::string> names = table.labels("Subject");
  const auto refuse = [&](const Record& record, const std::string& cause) {
    throw std::runtime_error(path + ": subject \"" + names[record.subject] + "\" " + cause);
  };
  const auto numbers = finite_rows(table, {"Dose", "Time", "conc"}, path);
  const auto records = sg::map(sg::zip(table.codes("Subject"), numbers), [](int subject, std::span<const double> row) {
    return Record{subject, row[0], {row[1], row[2]}};
  });

  std::vector<Subject> subjects;
  for (const auto& group : sg::gather(sg::group_by(records, [](const Record& record) { return record.subject; }))) {
    Subject subject{group[0].dose, {}};
    for (const Record& record : group) {
      if (record.dose != subject.dose) refuse(record, "has more than one dose");
      if (record.dose < 0) refuse(record, "has a negative dose");
      if (record.sample.time < 0) refuse(record, "has a sample before the dose, which is at time 0");
      subject.samples.push_back(record.sample);
    }
    std::ranges::stable_sort(subject.samples, {}, &Sample::time);
    subjects.push_back(std::move(subject));
  }
  return subjects;
}

std::vector<Subject> generate_subjects(std::size_t count) {
  constexpr double ke = 0.08, ka = 1.5, clearance = 0.04, noise = 0.2;
  std::vector<Subject> subjects(count);
  for (std::size_t s = 0; s < count; ++s) {
    auto& [dose, samples] = subjects[s];
    dose = 3 + 0.5 * static_cast<double>(s % 7);
    // Some are followed for an hour and some for days, which makes the tasks uneven.
    for (const double error : normal_values(2 + s * 7 % 19, 1, s)) {
      const double time = 0.25 * std::pow(static_cast<double>(samples.size() + 1), 2);
      const double exact = dose * ke * ka / (clearance * (ka - ke)) * (std::exp(-ke * time) - std::exp(-ka * time));
      samples.push_back({time, exact + noise * error});
    }
  }
  return subjects;
}
