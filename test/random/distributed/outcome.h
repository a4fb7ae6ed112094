// How both drivers print what a call gave. Each program is a line: its seed, and then its points between semicolons.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string_view>

struct Outcome {
  int kind = 0; ///< of exception, or 0 for none
  int site = 0; ///< the number in the exception's message, if the program wrote it
};

template <class Call> Outcome outcome_of(const Call& call) {
  try {
    call();
    return {};
  } catch (const std::exception& error) {
    Outcome outcome{1};
    if (dynamic_cast<const std::runtime_error*>(&error)) outcome.kind = 2;
    if (dynamic_cast<const std::range_error*>(&error)) outcome.kind = 3;
    if (dynamic_cast<const std::domain_error*>(&error)) outcome.kind = 4;
    if (dynamic_cast<const std::invalid_argument*>(&error)) outcome.kind = 5;
    if (dynamic_cast<const std::out_of_range*>(&error)) outcome.kind = 6;
    if (std::string_view(error.what()).starts_with("site ")) outcome.site = std::stoi(error.what() + 5);
    else if (outcome.kind < 5) std::fprintf(stderr, "unexpected exception: %s\n", error.what());
    return outcome;
  }
}
