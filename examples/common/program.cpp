#include "program.h"

#include <shardgrad/exec/context.h>

#include <algorithm>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <stdexcept>

namespace {

template <class Options> auto& find_option(Options& options, const std::string& name) {
  for (auto& option : options)
    if (option.name == name) return option;
  throw std::invalid_argument("there is no option --" + name + ". See --help");
}

void show_usage(const Program& program) {
  say("usage: %s%s%s\n", program.name.c_str(), program.file.empty() ? "" : " [FILE.csv]",
      program.options.empty() ? "" : " [--OPTION VALUE]...");
  if (!program.file.empty()) say("  %-14s %s. Without it, data is generated\n", "FILE.csv", program.file.c_str());
  for (const auto& [name, value, meaning] : program.options)
    say("  --%-12s %s%s\n", name.c_str(), meaning.c_str(), value.empty() ? "" : (" (default " + value + ")").c_str());
}

// Nothing if the user asks for help.
std::optional<Arguments> parse_arguments(const Program& program, int argc, char** argv) {
  Arguments arguments{{}, program.options};
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--help" || word == "-h") return std::nullopt;
    if (word.starts_with("--")) {
      Option& option = find_option(arguments.options, word.substr(2));
      if (++i == argc) throw std::invalid_argument(word + " needs a value");
      option.value = argv[i];
    } else if (program.file.empty() || arguments.file) {
      throw std::invalid_argument("did not expect \"" + word + "\". See --help");
    } else {
      arguments.file = word;
    }
  }
  return arguments;
}

} // namespace

const std::string& Arguments::text(const std::string& name) const { return find_option(options, name).value; }

std::size_t Arguments::count(const std::string& name, std::size_t least) const {
  const std::string& digits = text(name);
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || *end != '\0' || value < least)
    throw std::invalid_argument("--" + name + " takes a whole number of at least " + std::to_string(least) +
                                ", not \"" + digits + "\"");
  return value;
}

int run_program(const Program& program, int argc, char** argv) {
  const shardgrad::Context context(argc, argv);
  try {
    if (const auto arguments = parse_arguments(program, argc, argv)) program.run(*arguments);
    else show_usage(program);
    return 0;
  } catch (const std::exception& error) {
    // Every rank gets the same exception, so one speaks for all.
    if (shardgrad::rank() == 0) std::fprintf(stderr, "%s: %s\n", program.name.c_str(), error.what());
    return 1;
  }
}

void say(const char* format, ...) {
  if (shardgrad::rank() != 0) return;
  std::va_list values;
  va_start(values, format);
  std::vprintf(format, values);
  va_end(values);
  std::fflush(stdout);
}

std::string ranks_in_words() {
  return std::to_string(shardgrad::ranks()) + (shardgrad::ranks() == 1 ? " rank" : " ranks");
}

double Stopwatch::median_milliseconds() const {
  auto sorted = times_;
  std::ranges::sort(sorted);
  return sorted.at(sorted.size() / 2).count();
}
