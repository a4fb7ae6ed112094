#include "scratch_file.h"

#include <cmath>
#include <cstdint>

namespace sg = shardgrad;

namespace {

class Csv : public ScratchFile {
protected:
  using Names = std::vector<std::string>;
  using Numbers = std::vector<double>;

  sg::Table read(const std::string& text, const sg::CsvOptions& options = {}) {
    return sg::read_csv(write(text), options);
  }

  Numbers numbers(const std::string& text, const sg::CsvOptions& options = {}) {
    const sg::Table table = read(text, options);
    return sg::gather(table.rows<double>(table.names()));
  }

  void expect_refused(const std::string& text, const std::string& start, const sg::CsvOptions& options = {}) {
    EXPECT_EQ(error_of([&] { numbers(text, options); }).substr(0, start.size()), start) << text;
  }
};

TEST_F(Csv, EachWayOfSavingGivesTheCleanResult) {
  for (const char* text : {
           "a,b,c\n1.5,-2,30\n4,5.25,6\n",
           "a,b,c\r\n1.5,-2,30\r\n4,5.25,6",
           "a,b,c\r1.5,-2,30\r4,5.25,6\r",
           "\xEF\xBB\xBF\"a\",b,c\n1.5,-2,30\n4,5.25,6\n",
           "\"a\",\"b\",\"c\"\n\"1.5\",\"-2\",\"30\"\n\"4\",\" 5.25\",\"6\"\n",
           ",a,b,c\n0,1.5,-2,30\n1,4,5.25,6\n",
           "\"\",\"a\",\"b\",\"c\"\n\"1\",1.5,-2,30\n\"2\",4,5.25,6\n",
           "\"a\"\t\"b\"\t\"c\"\n\"first\"\t1.5\t-2\t30\n\"second\"\t4\t5.25\t6\n",
           "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 30\n\"2\" 4 5.25 6\n",
           "\"a\" \"b\" \"c\"\n1.5 -2 30\n4 5.25 6\n",
           "\"a\" \"b\" \"c\"\n\" 1.5\" -2 30\n4 \"5.25 \" 6\n",
           "a;b;c\n1,5;-2;30\n4;5,25;6\n",
           "a;b;c\n1.5;-2;30\n4;5.25;6\n",
           "a,b,c\n\"1,5\",-2,30\n4,\"5,25\",6\n",
           "sep=;\na;b;c\n1,5;-2;30\n4;5,25;6\n",
           "a\tb\tc\n1,5\t-2\t30\n4\t5,25\t6\n",
           "a|b|c\n1.5|-2|30\n4|5.25|6\n",
           " a , b , c \n 1.5 , -2 , 30 \n4, \"5.25\" ,6\n",
           "\n\na,b,c\n\n1.5,-2,30\n   \n,,\n4,5.25,6\n,,\n\n",
           "Pipes of 5\" width\n\na,b,c\n1.5,-2,30\n4,5.25,6\n",
           "Results,,\nExported,2024,\n,,\na,b,c\n1.5,-2,30\n4,5.25,6\n",
           "One, two, three, four\na,b,c\n1.5,-2,30\n4,5.25,6\n",
           "a,b,c,\n1.5,-2,30,\n4,5.25,6,\n",
           "a,b,c\n1.5,-2,30,\n4,5.25,6,\n",
           "a,b,c\n15E-1,-2.,+3e1\n4.0,5.25,006\n",
           "a b c\n1.5 -2 30\n4 5.25 6\n",
           "  a      b   c  \r\n1.5     -2  30  \r\n  \r\n  4   5.25   6  ",
           "a b c\n1.5\t-2\t30\n4\t5.25\t6\n",
           "a\tb c\n1.5\t-2 30\n4\t5.25 6\n",
           "a \t b\tc\n\t1.5  -2\t\t30\n4 5.25 \t6\n",
           "# a b c\n1.5 -2 30\n\t4 5.25 6\n",
           "a\tb\tc\n1.5\t-2\t30\n\t\t4 5.25 6\n",
           "a\t\tb\t\tc\n1.5\t\t-2\t\t30\n4\t\t5.25\t\t6\n",
           "a    b     c\n1,5  -2    30\n4    5,25  6\n",
           "Results\na b c\n1.5 -2 30\n4 5.25 6\n",
           "Three word title\na\tb\tc\n1.5\t-2\t30\n4\t5.25\t6\n",
           "Three word title\na, b, c\n1.5, -2, 30\n4, 5.25, 6\n",
           " a b c\n  0.15D+01 -0.2d1   30.\n   4.00000  .525E+01   6\n",
           "# a b c\n1.5e+00 -2e+00 3e+01\n4e+00 5.25e+00 6e+00\n# the very end\n",
           "# a,b,c\n1.5,-2,30\n4,5.25,6\n# one, two, three\n",
           "# a b c\n1.5,-2,30\n4,5.25,6\n",
           "# a, b, c\n1.5 -2 30\n4 5.25 6\n",
           "# a\tb\tc\n1.5\t-2\t30\n4\t5.25\t6\n",
           "# my own data\n#   a    b   c\n# ---  ---  --\n1.5 -2 30\n4 5.25 6\n",
           "# n = 1\n#\n#x=1\n#y=2\n#z=3\n#w=4\n#v=5\n#u=6\n#t=7\n#s=8\n#r=9\na,b,c\n1.5,-2,30\n4,5.25,6\n",
           "a,b,c\n# 1, 2, 3\n1.5,-2,30\n # 5\" wide\n#,\n4,5.25,6\n#",
           "# note,,\na,b,c\n1.5,-2,30\n#note,,\n4,5.25,6\n",
           "a,b,c\n1.5,\u22122,30\n4,525e\u22122,6\n",
       }) {
    EXPECT_EQ(read(text).names(), (Names{"a", "b", "c"})) << text;
    EXPECT_EQ(numbers(text), (Numbers{1.5, -2, 30, 4, 5.25, 6})) << text;
  }
}

TEST_F(Csv, AlignedColumnsKeepTheirValues) {
  for (const sg::CsvOptions& options : {sg::CsvOptions{}, {.delimiter = ' '}}) {
    EXPECT_EQ(numbers("-1.5  2.5\n 3.5 -4.5\n-5.5 16.5\n", options), (Numbers{-1.5, 2.5, 3.5, -4.5, -5.5, 16.5}));
    expect_refused("  x   y   z\n1.5 2.5 3.5\n4.5     6.5\n7.5 8.5 9.5\n", "file: line 3, column 3", options);
    EXPECT_EQ(read("city  n\n\"New  York\"  1\nRome  2\n", options).labels("city"), (Names{"New  York", "Rome"}));
  }
  EXPECT_EQ(numbers("x y z\n1  3\n4 5 6\n", {.missing = 0}), (Numbers{1, 0, 3, 4, 5, 6}));
  EXPECT_EQ(read("name  city\nAnn   Rome\n").names(), (Names{"name", "city"}));
  EXPECT_EQ(read("# name x\nfoo 1\nbar 2\n").labels("name"), (Names{"bar", "foo"}));
  EXPECT_EQ(numbers("# x y\n0 1\n5 6\n", {.header = true}), (Numbers{0, 1, 5, 6}));
}

TEST_F(Csv, SpacesWithinCellsSeparateNothing) {
  EXPECT_EQ(read("place\nRoom 1\nRoom 2\n").names(), Names{"place"});
  EXPECT_EQ(read("note\nfine day\nabout 5 more words\nand 6 other things\n").names(), Names{"note"});
  EXPECT_EQ(read("full name\nAnn Lee\nBo Yu\n").names(), Names{"full name"});
  EXPECT_EQ(read("room no\tx\nRoom 1\t3\nRoom 2\t4\n").names(), (Names{"room no", "x"}));
  EXPECT_EQ(read("a b,c\n1 2,x\n3 4,y\n").names(), (Names{"a b", "c"}));
  EXPECT_EQ(numbers("x\ty\tz\n1\t\t3\n4\t\t6\n", {.missing = 0}), (Numbers{1, 0, 3, 4, 0, 6}));
}

TEST_F(Csv, RowsOfFailedSpreadsheetCellsAreKept) {
  EXPECT_EQ(read("x\n1.5\n########\n2.5\n#NV\n").size(), 4U);
  EXPECT_EQ(read("x,y\n####,####\n1.5,2\n#NV,#NV\n#NV,\n2.5,3\n").size(), 5U);
  EXPECT_EQ(read("x y\n1.5 2\n#### ####\n#### 4\n2.5 3\n").size(), 4U);
  expect_refused("x\n1.5\n########\n2.5\n", "file: line 3, column 1");
  expect_refused("x;y\n1,5;2\n#WERT!;#NV\n", "file: line 3, column 1");
  EXPECT_EQ(numbers("########\n#note\n########\nx\n1.5\n#\n# done\n#3.5\n2.5\n"), (Numbers{1.5, 2.5}));
  EXPECT_EQ(numbers("####,####\nx,y\n########\n1,2\n#x,y\n### end ###\n"), (Numbers{1, 2}));
}

TEST_F(Csv, RowsAndNamesMayStartWithAHash) {
  EXPECT_EQ(numbers("x,y\n#N/A,1\n# 7,8\n2,?\n", {.missing = 0}), (Numbers{0, 1, 2, 0}));
  EXPECT_EQ(numbers("x y\n#N/A 1\n# 7\n2 3\n", {.missing = 0}), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(read("id,y\n#1,5\n#2,6\n# a, b\n").labels("id"), (Names{"#1", "#2"}));
  EXPECT_EQ(read("id,y\n#ff0,5\n#note\n#abc,6\n").labels("id"), (Names{"#abc", "#ff0"}));
  EXPECT_EQ(read("id y\n#ff0 5\n#a note\nred 6\n").labels("id"), (Names{"#ff0", "red"}));
  EXPECT_EQ(read("#by me, today\nid,y\na,5\n# b,6\nc,7\n").labels("id"), (Names{"a", "c"}));
  EXPECT_EQ(numbers("x,y\n1,2\n#3.5,4\n"), (Numbers{1, 2}));
  EXPECT_EQ(read("# name,city\nAnn,Rome\n").size(), 1U);
  EXPECT_EQ(read("# by me, today\nname,city\nAnn,Rome\n").size(), 1U);
  EXPECT_EQ(read("id,y\n# of cats,5\ndogs,6\n#,7\n").size(), 3U);
  EXPECT_EQ(read("id,y\n#a,\"two\n# lines\"\nb,c\n").labels("y"), (Names{"c", "two\n# lines"}));
  for (const std::string name : {"#", "#id", "# of cats", "#1"}) {
    EXPECT_EQ(read(name + ",x\n1,5\n2,6\n").names(), (Names{name, "x"}));
    EXPECT_EQ(read(name + "\tx\n1\ta\n2\tb\n").names(), (Names{name, "x"}));
  }
  EXPECT_EQ(read("#  x  y\n1  5  6\n2  7  8\n").names(), (Names{"#", "x", "y"}));
  EXPECT_EQ(read("# my data\n3  5  6\n2  7  8\n").names(), (Names{"1", "2", "3"}));
  EXPECT_EQ(sg::gather(read("# x,y\n1,2\n").column("# x")), Numbers{1});
  EXPECT_EQ(sg::gather(read("#x y\n1 2\n").column("x")), Numbers{1});
  expect_refused("x,y\n1,2\n#DIV/0!,3\n", "file: line 3, column 1");
  expect_refused("x,y,z\n1,2,3\n#N/A,3\n4,5,6\n", "file: line 3, column 3");
}

TEST_F(Csv, QuotesInCommentsDoNotMisleadTheCutsBetweenRanks) {
  const std::string kinds[] = {"# 5\" pipe\n", "# a, \"b\n", "7,\"x\n# y\"\n", "7,\"x\n# y\n\"\n", "#N/A,\"x\ny\"\n"};
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    std::string text = "a,b\n1,x\n";
    std::size_t rows = 1;
    for (int i = 0; i < 12; ++i) {
      const std::size_t kind = random() % std::size(kinds);
      text += kinds[kind];
      rows += kind >= 2;
    }
    EXPECT_EQ(read(text).size(), rows) << text;
  }
}

TEST_F(Csv, LinesMayBeLongerThanABlock) {
  const std::string gap(300000, ' ');
  EXPECT_EQ(numbers("# " + gap + "1 2\r\nx y\r\n3" + gap + "4\r\n5 6" + gap), (Numbers{3, 4, 5, 6}));
}

TEST_F(Csv, CopiesOfAFileMustBeAlikeThroughout) {
  if (sg::ranks() == 1) GTEST_SKIP();
  const std::filesystem::path before = std::filesystem::current_path(), own = path + std::to_string(sg::rank());
  std::filesystem::create_directory(own);
  std::filesystem::current_path(own);
  std::ofstream("copy") << "x\n" << std::string(300000, '\n') << "1\n";
  EXPECT_EQ(sg::read_csv("copy").size(), 1U);
  std::ofstream("copy", std::ios::app) << sg::rank() % 2;
  EXPECT_TRUE(error_of([] { sg::read_csv("copy"); }).starts_with("copy: the ranks see different files"));
  std::filesystem::current_path(before);
}

// Plain cells are read many at a time, so each kind of cell must follow each other kind, at every place in a line.
TEST_F(Csv, PlainAndQuotedCellsMixInAnyOrder) {
  const std::string long_text(150, 'w');
  const std::pair<std::string, std::string> kinds[] = {{"7", "7"},
                                                       {"", ""},
                                                       {" \t", ""},
                                                       {" a b ", "a b"},
                                                       {"\"1,2\"", "1,2"},
                                                       {" \" \"\" \"\t", "\""},
                                                       {"\",\"\"\n,\"", ",\"\n,"},
                                                       {long_text, long_text}};
  std::mt19937 random(3);
  std::string text = "id,a,b,c,d\n";
  Names expected[4];
  for (int row = 0; row < 5000; ++row) {
    text += "0";
    for (Names& column : expected) {
      const auto& [written, meant] = kinds[random() % std::size(kinds)];
      text += ',' + written;
      column.push_back(meant);
    }
    text += row % 2 == 0 ? "\n" : "\r\n";
  }
  const sg::Table table = read(text, {.header = true, .missing = 0});
  for (int column = 0; column < 4; ++column) {
    const Names labels = table.labels(table.names()[column + 1]);
    Names found;
    for (const int code : sg::gather(table.codes(table.names()[column + 1]))) found.push_back(labels[code]);
    EXPECT_EQ(found, expected[column]);
  }
}

TEST_F(Csv, WithoutAHeaderColumnsAreNumbered) {
  EXPECT_EQ(read("1,5;2\n3,5;4\n").names(), (Names{"1", "2"}));
  EXPECT_EQ(numbers("1,5;2\n3,5;4\n"), (Numbers{1.5, 2, 3.5, 4}));
  EXPECT_EQ(read("5.1,rose\n4.9,rose\n6.3,iris\n").size(), 3U);
  EXPECT_EQ(numbers("NA,2,\n3,4,5\n", {.missing = 0}), (Numbers{0, 2, 0, 3, 4, 5}));
}

TEST_F(Csv, AmbiguityIsRefusedUntilAnOptionDecides) {
  expect_refused("0,1\n5,6\n", "file: line 1, column 1: this row could be a header or data");
  EXPECT_EQ(numbers("0,1\n5,6\n", {.header = true}), (Numbers{5, 6}));
  EXPECT_EQ(numbers("0,1\n5,6\n", {.header = false}), (Numbers{0, 1, 5, 6}));
  EXPECT_EQ(numbers(",0,1\n0,5,6\n"), (Numbers{5, 6}));
  expect_refused("land,2019\nFR,1\nDE,2\n", "file: line 1, column 1: this row could be a header or data");
  expect_refused("1,ca. 2\n3,4\n5,6\n", "file: line 1, column 2: this row could be a header or data");

  expect_refused("2019,2020\n5,6\n", "file: line 1, column 1: this row could be a header or data");
  EXPECT_EQ(numbers("2019,2020\n2001,6\n"), (Numbers{2019, 2020, 2001, 6}));
  expect_refused("2,5\n1,05\n", "file: line 2, column 2: the comma could mark decimals");
  EXPECT_EQ(numbers("3,11\n1,05\n"), (Numbers{3, 11, 1, 5}));

  EXPECT_EQ(numbers("Sales,\n2019,2020\n5,6\n", {.header = true}), (Numbers{5, 6}));
  expect_refused("a,b\n1,2,3\n4,5,6\n", "file: line 2, column 3: the row has 3 cells, but line 1", {.header = true});
  expect_refused("x,1\ny,2,3\nz,4,5\n", R"(file: line 1, column 3 ("3"): the row has 2 cells)", {.header = false});
  expect_refused("x\n1,5\n2,5\n", "file: line 2, column 2: the row has 2 cells, but line 1 has 1");
  EXPECT_EQ(numbers("x\n1,5\n2,5\n", {.skip_lines = 1}), (Numbers{1, 5, 2, 5}));
  EXPECT_EQ(numbers("x\n1,5\n2,5\n", {.delimiter = ';'}), (Numbers{1.5, 2.5}));

  expect_refused("a;b\n1.234;2\n", R"(file: line 2, column 1 ("a"): "1.234" is not a number with the decimal mark)");
  EXPECT_EQ(numbers("a;b\n1.234;2\n", {.decimal = '.'}), (Numbers{1.234, 2}));
  expect_refused("a,b\n\"1,234\",2\n", R"(file: line 2, column 1 ("a"): "1,234" is not a number with the decimal)");
}

TEST_F(Csv, AStrayQuoteAboveTheDataHidesNoRows) {
  expect_refused("a,\"b\n1,2\n3,4\n", "file: line 1, column 2: a quote is not closed");
  expect_refused("a,\"b\n1,\"x\"\n2,\"y\"\n", "file: line 1, column 2: a quote is misplaced");
  expect_refused("\"Results\nx,\"y\"\n1,2\n3,4\n", "file: line ");
  EXPECT_EQ(read("size 5\",\"two\"\n1,2\n").names(), (Names{"size 5\"", "two"}));
  EXPECT_EQ(read("a,\"b\nc\"\n1,2\n").names(), (Names{"a", "b\nc"}));
}

TEST_F(Csv, RowsThatEndInEmptyCellsAreNotATitle) {
  for (const char* text : {
           "name,value,\na,1,\nb,2,\na,3,note\nb,4,\n",
           "name,value,\na,1,\nb,2,\nc,3,note\nd,4,\n",
           "name,value,\na,1,\nb,,note\nc,3,\nd,4,\n",
           "Results,,\nname,value,\na,1,\nb,2,\nc,3,note\nd,4,\n",
           "Exported,today,\nname,value,\n1,1,\n2,2,\n3,3,note\n4,4,\n",
           "name,value,\nNA,a,note\n2,b,\n3,c,\n4,d,\n",
           "Exported,today,\nname,value,note\na,1,\nb,2,\nc,3,\nd,4,\n",
       }) {
    EXPECT_EQ(read(text).names()[1], "value") << text;
    EXPECT_EQ(read(text).size(), 4U) << text;
  }
  EXPECT_EQ(read("a,1,,\nb,2,,\na,3,4,5\nb,6,7,8\na,1,2,3\n").size(), 5U);
}

TEST_F(Csv, AFirstRowThatIsLikeTheOthersIsNotTakenAsTheHeader) {
  for (const char* text : {"id1,cat\nid2,dog\nid3,cat\n", "id1,NA,NA\nid2,1,2\nid3,3,4\n"}) {
    expect_refused(text, "file: line 1, column 1: this row could be a header or data");
    EXPECT_EQ(read(text, {.header = false}).size(), 3U);
  }
  EXPECT_EQ(read(",pet\n0,dog\n1,cat\n").names(), Names{"pet"});
  EXPECT_EQ(read("x,pet\n5,dog\n6,pet\n").names(), (Names{"x", "pet"}));
  EXPECT_EQ(read("\"a\"\t\"b\"\n\"r1\"\t\"x\"\t\"y\"\n\"r2\"\t\"x\"\t\"z\"\n").names(), (Names{"a", "b"}));
}

TEST_F(Csv, QuotedNumbersAboveBareOnesAreNames) {
  EXPECT_EQ(numbers("\"2019\",\"2020\"\n1,2\n3,4\n"), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers("\"1\",\"2\"\n\"3\",\"4\"\n"), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers("\"1,5\",2\n3,4\n"), (Numbers{1.5, 2, 3, 4}));
}

TEST_F(Csv, RowNamesWithoutQuotesOrAHeadingNeedTheOption) {
  for (const char* text : {"a\tb\n1\t5\t6\n2\t7\t8\n", "a,b\nfirst,5,6\nsecond,7,8\n"}) {
    EXPECT_TRUE(error_of([&] { read(text); }).ends_with("set CsvOptions::row_names")) << text;
    EXPECT_EQ(read(text, {.row_names = true}).names(), (Names{"a", "b"}));
    EXPECT_EQ(numbers(text, {.row_names = true}), (Numbers{5, 6, 7, 8}));
  }
  EXPECT_NE(error_of([&] { read("\"x\"\n1,5\n2,5\n"); }).find("If the commas mark decimals"), std::string::npos);
}

TEST_F(Csv, ExcelsFirstLineNamesTheDelimiter) {
  EXPECT_EQ(numbers("sep=;\r\nx\r\n1,5\r\n2,5\r\n"), (Numbers{1.5, 2.5}));
  EXPECT_EQ(read("sep=;\n1;2;3\n4;5;6\n").names(), (Names{"1", "2", "3"}));
}

TEST_F(Csv, ErrorsNameTheFileLineColumnAndCause) {
  expect_refused("a,b\n1,2\n\n3,x\n5,y\n", R"(file: line 4, column 2 ("b"): "x" is not a number)");
  expect_refused("a,b\n1,2\n3,NA\n", R"(file: line 3, column 2 ("b"): "NA" is a missing value)");
  expect_refused("a,b\n1,2\n,4\n", R"(file: line 3, column 1 ("a"): the cell is empty)");
  expect_refused("a,b\n1,2\n--3,4\n", R"(file: line 3, column 1 ("a"): "--3" is not a number)");
  expect_refused("a,b\n1,2\n1e999,4\n", R"(file: line 3, column 1 ("a"): "1e999" does not fit in float64)");
  expect_refused("a\nx 2\n", R"(file: line 2, column 1 ("a"): "x 2" is not a number. If spaces separate)");
  expect_refused("a,b\n1,2\n3\n5,6\n", R"(file: line 3, column 2 ("b"): the row has 1 cell, but the table has 2)");
  expect_refused("a,b\n1,2\n3,4,5\n6,7\n", "file: line 3, column 3: the row has 3 cells, but the table has 2");
  expect_refused("a,b\n1,2\n3,4\"\n5,6\n7,8\n", "file: line 3, column 2: a quote is misplaced");
  expect_refused("a,b\n1,2\n3,\"4\n5,6\n", "file: line 3, column 2: a quote is not closed");
  expect_refused(std::string("a,b\n1,2\0\n", 9), "file: line 2, column 2: there is a zero byte");
  expect_refused("\xFF\xFE"
                 "a",
                 "file: is UTF-16 text");
  expect_refused("", "file: holds no table");
  expect_refused("a\n1\n", "CsvOptions::decimal must be", {.decimal = ';'});
  EXPECT_EQ(error_of([&] { sg::read_csv(folder + "/absent"); }), "absent: cannot open: No such file or directory");
  EXPECT_EQ(error_of([&] { sg::read_csv(folder + "/."); }), ".: is not a regular file");
}

TEST_F(Csv, ColumnsAreFoundByName) {
  const sg::Table table = sg::read_csv(std::filesystem::path(write("x,X,Time,d,d\n1,2,3,4,5\n")));
  EXPECT_EQ(sg::gather(table.rows<int>({"time", "X", "x"})), (std::vector{3, 2, 1}));
  EXPECT_EQ(error_of([&] { table.column("d"); }), R"(file: columns 4 and 5 are both named "d")");
  EXPECT_EQ(error_of([&] { table.column("y"); }),
            R"(file: no column is named "y". The columns are "x", "X", "Time", "d", "d")");
}

TEST_F(Csv, AWideTableGivesAnyColumnsInAnyOrder) {
  constexpr int width = 300, height = 20;
  const auto cell = [](int row, int column) { return (row * width + column) % (column % 2 == 0 ? 7 : 100000); };
  std::string text;
  for (int row = 0; row < height; ++row)
    for (int column = 0; column < width; ++column)
      text += std::to_string(cell(row, column)) + (column + 1 < width ? ',' : '\n');
  const sg::Table table = read(text, {.header = false});
  for (const std::vector<int>& columns : {std::vector{0}, {299}, {150, 151, 152, 151, 3, 299, 0, 150}}) {
    Names names;
    for (const int column : columns) names.push_back(std::to_string(column + 1));
    std::vector<int> expected;
    for (int row = 0; row < height; ++row)
      for (const int column : columns) expected.push_back(cell(row, column));
    EXPECT_EQ(sg::gather(table.rows<int>(names)), expected);
  }
}

TEST_F(Csv, NumbersConvertExactlyOrNotAtAll) {
  const sg::Table table = read("big,point,half,huge,flag\n9007199254740993,12.0,0.5,1e300,TRUE\n-1,1e2,1,Inf,False\n");
  EXPECT_EQ(sg::gather(table.column<std::int64_t>("big")), (std::vector<std::int64_t>{9007199254740993, -1}));
  EXPECT_EQ(sg::gather(table.column<std::uint8_t>("point")), (std::vector<std::uint8_t>{12, 100}));
  EXPECT_EQ(sg::gather(table.column<bool>("flag")), (std::vector{true, false}));
  EXPECT_EQ(sg::gather(table.column("huge")), (Numbers{1e300, INFINITY}));
  EXPECT_EQ(error_of([&] { table.column<int>("half"); }),
            R"(file: line 2, column 3 ("half"): "0.5" does not fit in int32)");
  EXPECT_THROW(table.column<std::uint64_t>("big"), std::runtime_error);
  EXPECT_THROW(table.column<float>("huge"), std::runtime_error);
  EXPECT_THROW(read("a\n9007199254740993.0\n").column<std::int64_t>("a"), std::runtime_error);
}

TEST_F(Csv, DecimalsRoundAsStrtodDoes) {
  std::mt19937_64 random(5);
  std::string text = "x\n";
  Numbers expected;
  std::vector<float> expected_floats;
  for (int i = 0; i < 20000; ++i) {
    std::string cell = std::to_string(random()).substr(0, 1 + random() % 19);
    const std::size_t point = random() % (cell.size() + 1);
    cell.insert(point, i % 4 != 0, '.').insert(0, random() % 2, '-');
    text += cell + '\n';
    expected.push_back(std::strtod(cell.c_str(), nullptr));
    expected_floats.push_back(std::strtof(cell.c_str(), nullptr));
  }
  EXPECT_EQ(numbers(text), expected);
  EXPECT_EQ(sg::gather(read(text).column<float>("x")), expected_floats);
}

TEST_F(Csv, ShortCellsThatAreNearlyNumbersAreRefused) {
  for (const std::string cell : {".", "-", "-.", "1.2.3", "1..", "--1", "1-", "1-2", "1/", ":", "1:2", "1 2", "1\xB9"})
    expect_refused("x,y\n1.5,2\n3," + cell + "\n", "file: line 3, column 2", {.header = true});
}

TEST_F(Csv, TheFirstBadCellAlongTheRowsIsReported) {
  std::string rows;
  for (int i = 0; i < 100; ++i) rows += "1,2,3\n";
  expect_refused("a,b,c\n" + rows + "1,x,x\nx,2,3\n1,2,x\n" + rows, "file: line 102, column 2");
}

TEST_F(Csv, MissingCellsTakeTheGivenValue) {
  EXPECT_EQ(numbers("a,b\nNA,2\n3,\nnan,#N/A\n", {.missing = -1}), (Numbers{-1, 2, 3, -1, -1, -1}));
  EXPECT_EQ(numbers("a\n1\n\"\"\n3\n", {.missing = -1}), (Numbers{1, -1, 3}));
  const sg::Table table = read("a,b\nNA,2\n", {.missing = NAN});
  EXPECT_TRUE(std::isnan(sg::gather(table.column("a"))[0]));
  EXPECT_THROW(table.column<int>("a"), std::runtime_error);
}

TEST_F(Csv, CodesNumberTheSortedLabels) {
  const sg::Table table = read("kind,id,note\n\"b, c\",10,x\na,007,NA\n\"b, c\",7,x\n\"\"\"q\"\"\",10,y\n");
  EXPECT_EQ(table.labels("kind"), (Names{"\"q\"", "a", "b, c"}));
  EXPECT_EQ(sg::gather(table.codes("kind")), (std::vector{2, 1, 2, 0}));
  EXPECT_EQ(table.labels("id"), (Names{"007", "7", "10"}));
  EXPECT_THROW(table.codes("note"), std::runtime_error);

  const sg::Table european = read("x;name\n1,5;a.b\n2,5;a,b\n");
  EXPECT_EQ(european.labels("name"), (Names{"a,b", "a.b"}));
  EXPECT_EQ(sg::gather(european.codes("name")), (std::vector{1, 0}));
}

TEST_F(Csv, AHeaderAloneIsAnEmptyTable) {
  const auto rows = read("a,b\n").rows({"a", "b"});
  EXPECT_EQ(rows.size(), 0U);
  EXPECT_EQ(rows.cols(), 2U);
}

TEST_F(Csv, LongFilesWithLineEndsInCellsAreCutBetweenRecords) {
  constexpr int count = 40000;
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text = "i,note" + end;
    for (int i = 0; i < count; ++i) text += std::to_string(i) + ",\"7,8" + end + "9,\"\"0\"" + end;
    const auto column = read(text).column<int>("i");
    EXPECT_EQ(column.layout(), sg::make_rows<int>(count, 1, [](std::size_t, std::span<int>) {}).layout());
    EXPECT_EQ(sg::map_reduce(sg::zip(sg::range(count), column), [](int i, int x) { return int{i == x}; }), count);
    EXPECT_EQ(error_of([&] { read(text + "last,x").column<int>("i"); }),
              R"(file: line 80002, column 1 ("i"): "last" is not a number)");
  }
}

TEST_F(Csv, RowsOfVeryUnequalLengthAreSpreadEvenly) {
  for (const int long_row : {0, 1, 9, 18, 19}) {
    std::string text = "x,y,note\n";
    Numbers expected;
    for (int i = 0; i < 20; ++i) {
      text += std::to_string(i) + ",0.5," + std::string(i == long_row ? 300 : 1, 'a') + '\n';
      expected.insert(expected.end(), {static_cast<double>(i), 0.5});
    }
    const auto rows = read(text).rows({"x", "y"});
    EXPECT_EQ(rows.layout(), sg::shard(std::vector<int>(20)).layout());
    EXPECT_EQ(sg::gather(rows), expected);
  }
}

TEST_F(Csv, FuzzedFilesGiveTheSameOutcomeAsOnOneRank) {
  const auto outcome = [&] {
    std::string seen;
    return error_of([&] {
             const sg::Table table = sg::read_csv(path, {.missing = -1});
             seen = testing::PrintToString(table.names());
             seen += testing::PrintToString(sg::gather(table.codes(table.names().empty() ? "" : table.names().back())));
             seen += testing::PrintToString(sg::gather(table.column("a")));
           })
        .append(seen);
  };
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < fuzz_rounds(); ++round) {
    const std::string text = mutated("Title\na,b,c\n1.5,2,\"x\ny\"\r\n-3,4e2,z\n# \"\n5,NA,\"\"\"\"\n6,7,z\n",
                                     std::string_view(",;\t\"\n\r .-e019a#\xFF\0", 17), random);
    write(text);
    const std::string together = outcome();
    EXPECT_EQ(together, sg::on_root(outcome)) << text;
    EXPECT_TRUE(together.starts_with("no error") || together.starts_with("file: ")) << together;
    accepted += together.starts_with("no error");
  }
  EXPECT_GT(accepted, fuzz_rounds() / 10);
}

} // namespace
