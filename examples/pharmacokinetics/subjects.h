#pragma once

#include <string>
#include <vector>

struct Sample {
  double time;
  double concentration;
};

/// One oral dose at time 0, and the samples after it, in order of time.
struct Subject {
  double dose;
  std::vector<Sample> samples;
};

/// Every rank gets every subject, since any rank may be handed any task.
std::vector<Subject> read_subjects(const std::string& path);
/// From the model's closed form, with ke = 0.08, ka = 1.5, Cl = 0.04 and noise.
std::vector<Subject> generate_subjects(std::size_t count);
