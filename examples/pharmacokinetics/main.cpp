#include "minimise.h"
#include "model.sg.h"
#include "program.h"

#include <stdexcept>

namespace {

double last_time(const std::vector<Subject>& subjects) {
  double last = 0;
  for (const Subject& subject : subjects) last = std::max(last, subject.samples.back().time);
  return last;
}

// Exchanging ke and ka gives the same curve. Starting with the faster absorption picks the usual one of the two.
Parameters first_guess(const std::vector<Subject>& subjects) {
  double peak_per_dose = 0;
  for (const Subject& subject : subjects)
    for (const Sample& sample : subject.samples)
      if (subject.dose > 0 && sample.time > 0)
        peak_per_dose = std::max(peak_per_dose, sample.concentration / subject.dose);
  if (peak_per_dose == 0) throw std::runtime_error("there is nothing to fit: no dose is followed by any concentration");
  const double ke = 3 / last_time(subjects);
  return {std::log(ke), std::log(20 * ke), std::log(ke / peak_per_dose)};
}

void fit(const Arguments& arguments) {
  const auto subjects =
      arguments.file ? read_subjects(*arguments.file) : generate_subjects(arguments.count("subjects"));
  Parameters parameters = first_guess(subjects);
  say("%zu subjects, %s\n\n", subjects.size(), ranks_in_words().c_str());

  // The solver's steps grow in number with the rates, so the line search must not stray to absurd ones.
  const double highest_log_rate = std::log(1e5 / last_time(subjects));
  const auto objective = [&](const std::vector<double>& point) {
    sg::unflatten(point, parameters);
    if (std::max(parameters.log_ke, parameters.log_ka) > highest_log_rate) return Evaluation{HUGE_VAL, {}};
    const auto g = squares_grad(parameters, subjects);
    return Evaluation{g.value, sg::flatten(g.d_parameters)};
  };
  const Minimum best = minimise(objective, sg::flatten(parameters), {.least_gain = 1e-11});
  sg::unflatten(best.point, parameters);

  const auto [fewest, most] = std::ranges::minmax(
      sg::pmap(subjects.size(), [&](std::size_t s) { return fit_subject(parameters, subjects[s]).steps; }));
  say("\nlog ke: %.6f\nlog ka: %.6f\nlog Cl: %.6f\n", parameters.log_ke, parameters.log_ka, parameters.log_clearance);
  say("residual sum of squares: %.6f after %d steps\n", best.value, best.steps);
  say("solver steps for one subject: %d to %d\n", fewest, most);
  say("time per gradient: %.3f ms\n", best.milliseconds_per_gradient);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"pharmacokinetics",
                      "one sample a row, in the columns Subject, Dose, Time and conc",
                      {{"subjects", "400", "subjects to generate"}},
                      fit},
                     argc, argv);
}
