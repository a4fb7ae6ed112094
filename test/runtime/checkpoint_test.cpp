// test/files kills real processes while they save.
#include "scratch_file.h"

#include <complex>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <map>
#include <set>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sg = shardgrad;

namespace {

class Checkpoint : public ScratchFile {
protected:
  enum class Phase : std::uint8_t { warm_up, training };
  struct Visit {
    bool seen;
    std::vector<double> times;
    bool operator==(const Visit&) const = default;
  };
  struct Settings {
    Phase phase;
    double rates[2];
    std::optional<std::string> name;
    std::pair<std::int16_t, std::complex<float>> extra;
    std::map<std::string, std::vector<bool>> masks;
    bool operator==(const Settings&) const = default;
  };
  struct State {
    Settings settings;
    sg::Sharded<Visit> visits;
    std::vector<sg::Rows<float>> layers;
  };

  static State make_state(std::size_t size) {
    const auto visit = [](std::size_t i) { return Visit{i % 2 == 0, std::vector<double>(i % 4, 0.5 * i)}; };
    const auto fill = [](std::size_t i, std::span<float> row) { row[1] = static_cast<float>(i); };
    return {{Phase::training, {0.25, -1}, "run", {-7, {1, 2}}, {{"a", {true, false}}, {"b", {}}}},
            sg::map(sg::range(size), visit),
            {sg::make_rows<float>(size, 3, fill), sg::make_rows<float>(1, 2, fill)}};
  }

  static void expect_state(const std::string& name, std::size_t size) {
    std::int64_t step = 0;
    State state{};
    sg::load(name, step, state);
    const State expected = make_state(size);
    EXPECT_EQ(step, 42);
    EXPECT_TRUE(state.settings == expected.settings);
    EXPECT_TRUE(sg::gather(state.visits) == sg::gather(expected.visits));
    EXPECT_EQ(state.visits.layout(), expected.visits.layout());
    ASSERT_EQ(state.layers.size(), 2U);
    for (const int layer : {0, 1}) {
      EXPECT_EQ(state.layers[layer].cols(), expected.layers[layer].cols());
      EXPECT_EQ(sg::gather(state.layers[layer]), sg::gather(expected.layers[layer]));
    }
  }

  void save_state(std::size_t size) { sg::save(path, std::int64_t{42}, make_state(size)); }

  std::string refusal(const std::string& bytes) {
    std::int64_t step = -1;
    State state{};
    const std::string error = error_of([&] { sg::load(write(bytes), step, state); });
    EXPECT_TRUE(error == "no error" || step == -1) << "a failed load changed a value";
    return error;
  }

  // Bit by bit, from the definition in docs/data.md.
  static std::string with_checksum(std::string bytes) {
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : bytes.substr(16)) {
      crc ^= byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    crc = ~crc;
    std::memcpy(&bytes[12], &crc, sizeof crc);
    return bytes;
  }

  const std::string version_1 = std::filesystem::path(__FILE__).replace_filename("data/version_1.checkpoint");
};

TEST_F(Checkpoint, ValuesOfAnySizeComeBack) {
  for (const std::size_t size : {0, 1, 2, 100000}) {
    save_state(size);
    expect_state(path, size);
  }
}

TEST_F(Checkpoint, Version1StillLoads) { expect_state(version_1, 5); }

TEST_F(Checkpoint, TheBytesAreTheSameOnAnyNumberOfRanks) {
  save_state(5);
  EXPECT_EQ(contents(path), contents(version_1));
  EXPECT_EQ(contents(path), with_checksum(contents(path)));
}

TEST_F(Checkpoint, UnevenPartsLoadEvenly) {
  const auto xs = sg::from_local(std::vector<int>(sg::rank() == sg::ranks() - 1 ? 7 : 0, 3));
  sg::save(path, xs);
  sg::Sharded<int> loaded;
  sg::load(path, loaded);
  EXPECT_EQ(sg::gather(loaded), std::vector<int>(7, 3));
  EXPECT_EQ(loaded.layout(), sg::shard(std::vector<int>(7)).layout());
}

TEST_F(Checkpoint, OtherTypesAreRefusedByName) {
  std::int32_t step = 1;
  std::vector<float> weights;
  sg::save(path, step, std::vector<double>{1});
  EXPECT_EQ(error_of([&] { sg::load(path, step, weights); }),
            "file: value 2 is list<float64>, but load was given list<float32>");
  EXPECT_EQ(error_of([&] { sg::load(path, step); }), "file: holds 2 values, but load was given 1");
}

TEST_F(Checkpoint, DamageIsRefusedByName) {
  const std::string good = contents(version_1);
  EXPECT_EQ(refusal("a,b\n"), "file: is not a shardgrad checkpoint");
  EXPECT_EQ(refusal(std::string(good).replace(8, 1, "\2")),
            "file: has checkpoint format version 2, but this shardgrad reads version 1");
  EXPECT_EQ(refusal(std::string(good).replace(40, 1, "?")), "file: is damaged: its checksum does not match");
  for (std::size_t at = 0; at < good.size(); at += sg::ranks() == 1 ? 1 : 7) {
    std::string flipped = good;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    EXPECT_TRUE(refusal(flipped).starts_with("file: ")) << at;
    EXPECT_TRUE(refusal(good.substr(0, at)).starts_with("file: is truncated")) << at;
  }
}

TEST_F(Checkpoint, FuzzedFilesWithARightChecksumAreRefusedOrLoaded) {
  const std::string good = contents(version_1);
  std::mt19937 random(13);
  int refused = 0;
  for (int round = 0; round < fuzz_rounds(); ++round) {
    std::string bytes = good.substr(0, 24) + mutated(good.substr(24), std::string_view("\0\1\2\x7F\xFF", 5), random);
    bytes.resize(good.size());
    const std::string error = refusal(with_checksum(bytes));
    EXPECT_TRUE(error == "no error" || error.starts_with("file: ")) << error;
    refused += error.starts_with("file: is damaged");
  }
  EXPECT_GT(refused, fuzz_rounds() / 10);
}

TEST_F(Checkpoint, WhatAKilledRunLeftIsRemoved) {
  sg::on_root([&] {
    std::ofstream(path + ".partial") << "0123456789ab";
    std::ofstream(path + ".partial.0123456789ab") << std::string(5000, 'x');
  });
  save_state(5);
  EXPECT_EQ(contents(path), contents(version_1));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Checkpoint, WithoutLocksTheEarlierOfTwoSavesFails) {
  sg::detail::CheckpointWriter earlier(path, {});
  sg::on_root([&] { // A copy has no lock.
    std::filesystem::copy_file(path + ".partial", path + ".copy");
    std::filesystem::rename(path + ".copy", path + ".partial");
  });
  save_state(5);
  EXPECT_NE(error_of([&] { earlier.commit(); }).find("another job saves to the same path"), std::string::npos);
  expect_state(path, 5);
}

TEST_F(Checkpoint, TheOldFilesOwnerAndPermissionsStay) {
  const auto rights = [&] {
    return sg::on_root([&] {
      struct stat status{};
      stat(path.c_str(), &status);
      return std::tuple(status.st_mode, status.st_uid, status.st_gid);
    });
  };
  for (const int mode : {0600, 0664, 0440}) {
    write("old");
    sg::on_root([&] { return chmod(path.c_str(), mode) + chown(path.c_str(), 12, 34); }); // Only root can do both.
    const auto before = rights();
    save_state(5);
    EXPECT_EQ(rights(), before);
    sg::write_npy(path, sg::shard(std::vector{1, 2}));
    EXPECT_EQ(rights(), before);
  }
}

TEST_F(Checkpoint, LinksLeadToTheFileThatIsReplaced) {
  sg::on_root([&] {
    std::filesystem::create_directory(folder + "/far");
    std::filesystem::create_symlink("far/link", path);
    std::filesystem::create_symlink("real", folder + "/far/link");
    std::filesystem::create_symlink("loop", folder + "/loop");
  });
  for (const std::size_t size : {3, 5}) {
    save_state(size);
    expect_state(folder + "/far/real", size);
    EXPECT_TRUE(std::filesystem::is_symlink(path));
  }
  EXPECT_EQ(error_of([&] { sg::save(folder + "/loop", 1); }), "loop: cannot open: Too many levels of symbolic links");
}

TEST_F(Checkpoint, ASetDropsNoItems) {
  std::set<int> distinct{7};
  std::multiset<int> all;
  sg::save(path, std::vector{2, 1, 2});
  EXPECT_TRUE(error_of([&] { sg::load(path, distinct); }).starts_with("file: holds a list with repeated items"));
  EXPECT_EQ(distinct, std::set{7});
  sg::load(path, all);
  EXPECT_EQ(all, (std::multiset{1, 2, 2}));

  sg::Sharded<std::set<int>> sets;
  sg::save(path, sg::map(sg::range(4), [](int i) { return std::vector{i, 3}; }));
  EXPECT_TRUE(error_of([&] { sg::load(path, sets); }).starts_with("file: holds a list with repeated items"));
}

TEST_F(Checkpoint, RunningOutOfRoomOnOneRankKeepsThePreviousOne) {
  save_state(5);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{4096, usual.rlim_max};
  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  if (sg::rank() == sg::ranks() - 1) setrlimit(RLIMIT_FSIZE, &tight);
  const std::string error = error_of([&] { save_state(10000); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, usual_handler);

  EXPECT_EQ(error, "file.partial: cannot write: File too large");
  expect_state(path, 5);
  EXPECT_FALSE(std::filesystem::exists(path + ".partial"));
}

} // namespace
