// The command line, the output and the error handling of an example.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

/// Given as `--name value`.
struct Option {
  std::string name;
  std::string value;
  std::string meaning;
};

struct Arguments {
  std::optional<std::string> file;
  std::vector<Option> options;

  const std::string& text(const std::string& name) const;
  /// Throws unless the option is a whole number of at least `least`.
  std::size_t count(const std::string& name, std::size_t least = 1) const;
};

struct Program {
  std::string name;
  /// What its CSV file holds, or empty if it takes none.
  std::string file;
  /// With their defaults.
  std::vector<Option> options;
  void (*run)(const Arguments&);
};

/// Starts the ranks, runs the program and returns its exit status.
int run_program(const Program& program, int argc, char** argv);

/// `printf`, on rank 0 only and without delay.
[[gnu::format(printf, 1, 2)]] void say(const char* format, ...);

/// "1 rank" or "3 ranks".
std::string ranks_in_words();

/// The typical wall-clock time of some calls.
class Stopwatch {
public:
  template <class F> auto time(F call) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    times_.emplace_back(std::chrono::steady_clock::now() - start);
    return result;
  }

  std::size_t calls() const { return times_.size(); }
  /// Not the mean, because the first call also takes its memory from the system.
  double median_milliseconds() const;

private:
  std::vector<std::chrono::duration<double, std::milli>> times_;
};
