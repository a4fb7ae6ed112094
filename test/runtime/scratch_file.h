#pragma once

#include <shardgrad/shardgrad.h>

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

/// A file name that all ranks share, in a folder that lasts for one test. Every member is collective.
class ScratchFile : public testing::Test {
protected:
  void SetUp() override {
    folder = shardgrad::on_root([] {
      std::string name = testing::TempDir() + "shardgrad-XXXXXX";
      return std::string(mkdtemp(name.data()));
    });
    path = folder + "/file";
  }

  void TearDown() override {
    wait_for_all();
    shardgrad::on_root([&] { std::filesystem::remove_all(folder); });
  }

  const std::string& write(const std::string& bytes) {
    wait_for_all();
    shardgrad::on_root([&] {
      std::filesystem::remove(path);
      std::ofstream(path, std::ios::binary) << bytes;
    });
    return path;
  }

  static std::string contents(const std::string& name) {
    return shardgrad::on_root([&] { return (std::ostringstream() << std::ifstream(name).rdbuf()).str(); });
  }

  /// What `action` throws, without the scratch folder's name, or "no error".
  std::string error_of(shardgrad::detail::FunctionRef<void()> action) const {
    try {
      action();
    } catch (const std::exception& error) {
      const std::string message = error.what();
      return message.starts_with(folder) ? message.substr(folder.size() + 1) : message;
    }
    return "no error";
  }

  /// `bytes` after a few random edits, whose new bytes come from `alphabet`.
  static std::string mutated(std::string bytes, std::string_view alphabet, std::mt19937& random) {
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % (bytes.size() + 1);
      const std::size_t removed = random() % 8 == 0 ? random() % 16 : 1;
      const std::size_t added = random() % 4 == 0 ? random() % 4 : 1;
      bytes.replace(at, removed, added, alphabet[random() % alphabet.size()]);
    }
    return bytes;
  }

  /// More on one rank, where a round is cheapest.
  static int fuzz_rounds() { return shardgrad::ranks() == 1 ? 3000 : 200; }

  std::string folder, path;

private:
  static void wait_for_all() {
    shardgrad::on_root([] {});
  }
};
