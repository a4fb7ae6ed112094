// test/files compares with NumPy itself.
#include "scratch_file.h"

#include <cstdint>

namespace sg = shardgrad;

namespace {

class Npy : public ScratchFile {
protected:
  static std::string file_with(const std::string& type, const std::string& shape, const std::string& numbers) {
    const std::string header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + numbers;
  }

  std::string refusal(const std::string& bytes) {
    return error_of([&] { sg::read_npy<std::uint8_t>(write(bytes)); });
  }
};

TEST_F(Npy, RowsComeBackInAnyTypeThatHoldsThem) {
  for (const std::size_t count : {0, 1, 2, 50000}) {
    const auto rows = sg::make_rows<std::int32_t>(count, 3, [](std::size_t i, std::span<std::int32_t> row) {
      for (int j = 0; j < 3; ++j) row[j] = 3 * static_cast<int>(i) - j;
    });
    sg::write_npy(path, rows);
    const auto same = sg::read_npy<std::int32_t>(path);
    const auto expected = sg::gather(rows);
    EXPECT_EQ(same.layout(), rows.layout());
    EXPECT_EQ(same.cols(), 3U);
    EXPECT_EQ(sg::gather(same), expected);
    EXPECT_EQ(sg::gather(sg::read_npy<double>(path)), std::vector<double>(expected.begin(), expected.end()));
  }
}

TEST_F(Npy, UnevenPartsAreWrittenInOrderAsOneColumn) {
  const auto xs = sg::from_local(std::vector<float>(static_cast<std::size_t>(2 * sg::rank() + 1), sg::rank()));
  sg::write_npy(path, xs);
  EXPECT_EQ(sg::read_npy<float>(path).cols(), 1U);
  EXPECT_EQ(sg::gather(sg::read_npy<float>(path)), sg::gather(xs));
}

TEST_F(Npy, BadFilesAreRefusedByName) {
  EXPECT_EQ(refusal("a,b\n"), "file: is not a .npy file");
  EXPECT_EQ(refusal(std::string("\x93NUMPY\4\0", 8)), "file: has .npy format version 4.0, not 1.0, 2.0 or 3.0");
  EXPECT_EQ(refusal(std::string("\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12)),
            "file: the .npy header claims to be 4294967295 bytes long");
  EXPECT_EQ(refusal(file_with("'|u1'", "(4,)", "abc")),
            "file: is truncated: the header promises 4 x 1 uint8, but 3 bytes follow it");
  EXPECT_EQ(refusal(file_with("'|u1'", "(2,)", "abc")),
            "file: is too long: the header promises 2 x 1 uint8, but 3 bytes follow it");
  EXPECT_EQ(refusal(file_with("'<f8'", "(4294967296, 4294967296)", "")),
            "file: is truncated: the header promises 4294967296 x 4294967296 float64, but 0 bytes follow it");
  EXPECT_EQ(refusal(file_with("'|u1'", "(-1,)", "")),
            "file: the .npy header is malformed: expected a length from 0 to 2^63 - 1");
  EXPECT_EQ(refusal(file_with("'|u1'", "(1, 1, 1)", "a")), "file: has 3 dimensions, not 1 or 2");
  EXPECT_EQ(refusal(file_with("[('a', '|u1')]", "(1,)", "a")), "file: holds records, not plain numbers");
  EXPECT_EQ(refusal(file_with("'|O'", "(1,)", "a")),
            R"(file: holds the type "|O", not floats, integers or bools of up to 64 bits)");
  EXPECT_EQ(refusal(file_with("'|i1'", "(2, 2)", "ab\xFF\xFE")),
            "file: element [1, 0] is -1, which does not fit in uint8");
}

TEST_F(Npy, TheFirstMisfitAlongTheRowsIsReportedInFortranOrderToo) {
  std::string bytes = file_with("'|i1'", "(3, 2)", "ab\xFF\xFEyz");
  bytes.replace(bytes.find("False"), 5, "True ");
  EXPECT_EQ(refusal(bytes), "file: element [0, 1] is -2, which does not fit in uint8");
}

TEST_F(Npy, AFileForEachRankIsRefused) {
  const auto name = [&](int rank) { return path + std::to_string(rank); };
  for (int rank = 0; rank < sg::ranks(); ++rank) sg::write_npy(name(rank), sg::shard(std::vector<int>(9, rank)));
  if (sg::ranks() > 1) {
    EXPECT_THROW(sg::read_npy<int>(name(sg::rank())), std::exception);
  }
}

TEST_F(Npy, AFailedWriteIsReportedOnEveryRank) {
  const auto xs = sg::shard(std::vector{1.0});
  EXPECT_EQ(error_of([&] { sg::write_npy(folder + "/absent/x", xs); }),
            "absent/x.partial: cannot open: No such file or directory");
  EXPECT_EQ(error_of([&] { sg::write_npy(folder + "/.", xs); }), ".: is not a regular file");
}

TEST_F(Npy, FuzzedFilesAreRefusedOrReadWithinTheirSize) {
  std::mt19937 random(11);
  int accepted = 0;
  for (int round = 0; round < fuzz_rounds(); ++round) {
    const std::string bytes = mutated(file_with("'<i2'", "(6, 2)", std::string(24, '\1')),
                                      std::string_view("{}()',: <>fiub0123489\xFF\0", 23), random);
    const std::string error = error_of([&] {
      const auto rows = sg::read_npy<double>(write(bytes));
      EXPECT_LT(rows.size() * rows.cols(), bytes.size());
      ++accepted;
    });
    EXPECT_TRUE(error == "no error" || error.starts_with("file: ")) << error;
  }
  EXPECT_GT(accepted, 0);
}

} // namespace
