#include "csv_dialect.h"

#include "csv_cell.h"

#include <algorithm>
#include <map>
#include <utility>

namespace shardgrad::detail {
namespace {

// A sample ends once it has reached both.
constexpr std::size_t sample_records = 64;
constexpr std::size_t sample_bytes = std::size_t{1} << 16;
// It also ends after this many lines that start with '#', which may be all of a large file's rows.
constexpr std::size_t sample_comments = std::size_t{1} << 16;

void check_options(const CsvOptions& options) {
  const char decimal = options.decimal.value_or('.');
  if (decimal != '.' && decimal != ',') throw std::invalid_argument("CsvOptions::decimal must be '.' or ','");
  const char delimiter = options.delimiter.value_or(',');
  if (delimiter == '"' || delimiter == '\n' || delimiter == '\r' || delimiter == '\0')
    throw std::invalid_argument("CsvOptions::delimiter cannot be a quote, a line end or zero");
}

TextPosition start_of_text(const File& file) {
  const std::string head = file.read(0, std::min<std::uint64_t>(file.size(), 4));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
    throw file_error(file.path(), "is UTF-16 text. Save it as CSV in UTF-8");
  if (head == "PK\3\4" || head.starts_with("\x1F\x8B"))
    throw file_error(file.path(), "is a workbook or a compressed file. Save or unpack it as CSV");
  return {head.starts_with("\xEF\xBB\xBF") ? 3U : 0U, 1};
}

// Excel takes a first line such as "sep=;" as naming the delimiter.
std::optional<char> declared_delimiter(const File& file, TextPosition start) {
  const std::string head = file.read(start.offset, std::min<std::uint64_t>(file.size() - start.offset, 6));
  if (!head.starts_with("sep=") || head.find_first_of("\r\n") != 5 || head[4] == '"' || head[4] == 0)
    return std::nullopt;
  return head[4];
}

// Sets `width`, and returns how many records have it. A width counts for each cell that it covers, so that a few
// short title lines do not outvote a short table.
std::size_t find_width(CsvSample& sample) {
  std::map<std::size_t, std::size_t> counts;
  for (const CsvRecord& record : sample.records) ++counts[record.size];
  std::size_t best = 0;
  for (const auto& [width, count] : counts) {
    if (width * count < sample.width * best) continue;
    sample.width = width;
    best = count;
  }
  return best;
}

CsvRecord record_of(const CsvRow& row, const Bytes& text) {
  CsvRecord record{row, {}};
  for (const auto* cell = reinterpret_cast<const char*>(text.data()); record.cells.size() < row.size;)
    cell += record.cells.emplace_back(cell).size() + 1;
  return record;
}

CsvSample read_sample(const File& file, TextPosition start, const CsvSyntax& syntax) {
  CsvSample sample;
  sample.syntax = syntax;
  CsvSyntax from_top = syntax;
  from_top.above_table = true;
  CsvReader reader(file, start, file.size(), from_top, CsvReader::Quotes::lenient);
  CsvRow row;
  std::size_t comments = 0;
  for (Bytes text; sample.records.size() < sample_records || sample.end.offset - start.offset < sample_bytes;) {
    text.clear();
    if (!reader.next(row, text) || (comments += row.is_comment) > sample_comments) break;
    sample.end = reader.position();
    if (!row.is_comment) sample.records.push_back(record_of(row, text));
    else if (sample.records.empty())
      sample.comments.push_back(file.read(row.start.offset, sample.end.offset - row.start.offset));
  }
  const bool has_rows =
      sample.records.size() > 1 || (!sample.records.empty() && sample.records[0].count(looks_numeric) > 0);
  if (!has_rows && comments > 0 && !syntax.expects_tags && syntax.numeric.empty())
    return read_sample(file, start, {syntax.delimiter, {}, true});
  return sample;
}

// Nothing is known of the columns at the end that are always empty.
std::vector<bool> numeric_columns(const CsvSample& sample) {
  std::vector<int> lead(1);
  bool is_first = true;
  for (const CsvRecord& record : sample.records) {
    if (record.size != sample.width) continue;
    lead.resize(std::max(lead.size(), record.filled));
    if (std::exchange(is_first, false) && record.count(looks_numeric) == 0) continue;
    for (std::size_t column = 0; column < record.filled; ++column)
      lead[column] += looks_numeric(record[column]) ? 1 : is_missing(record[column]) ? 0 : -1;
  }
  std::vector<bool> numeric(lead.size());
  std::transform(lead.begin(), lead.end(), numeric.begin(), [](int votes) { return votes > 0; });
  return numeric;
}

// The delimiter that cuts the most records into equally many cells. The comma loses a tie, as it also marks decimals.
CsvSample choose_delimiter(const File& file, TextPosition start, std::string_view candidates) {
  CsvSample best;
  double best_score = -1;
  std::exception_ptr failure;
  for (const char delimiter : candidates) {
    CsvSample sample;
    try {
      sample = read_sample(file, start, {delimiter});
    } catch (const std::runtime_error&) {
      failure = std::current_exception(); // A wrong delimiter can make a quote seem never to close.
      continue;
    }
    if (sample.records.empty()) throw file_error(file.path(), "holds no table");
    const double regular = static_cast<double>(find_width(sample)) / static_cast<double>(sample.records.size());
    const double score = sample.width > 1 ? regular : delimiter == ',' ? 0 : -0.5;
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(sample);
  }
  if (best.records.empty()) std::rethrow_exception(failure);
  return best;
}

// Those that occur in the first records, and the comma. Trying another would be slow: with it, the quotes of a file
// with commas seem to open a cell that never ends.
std::string possible_delimiters(const File& file, TextPosition start) {
  std::string others = "\t;|";
  try {
    const std::string text = file.read(start.offset, read_sample(file, start, {','}).end.offset - start.offset);
    std::erase_if(others, [&](char delimiter) { return text.find(delimiter) == text.npos; });
  } catch (const std::runtime_error&) { // choose_delimiter reports it, unless another delimiter fits.
  }
  return others + ',';
}

std::size_t numbers_within(std::string_view cell) {
  return std::ranges::count_if(split_line(cell, blanks), looks_numeric);
}
bool holds_a_number(std::string_view cell) { return numbers_within(cell) > 0; }
bool holds_several_cells(std::string_view cell) {
  return cell.find(' ') != cell.npos && (cell.find("  ") != cell.npos || numbers_within(cell) > 1);
}

// The records of another width, without those above a header.
std::size_t count_misfits(const CsvSample& sample) {
  std::size_t misfits = 0;
  bool in_data = false;
  for (const CsvRecord& record : sample.records) {
    if (record.size != sample.width) ++misfits;
    else if (!std::exchange(in_data, true) && record.count(holds_a_number) == 0) misfits = 0;
  }
  return misfits;
}

// Whether blanks separate the cells, and are not just part of those that `other` finds.
bool is_aligned(const CsvSample& aligned, const CsvSample& other, const CsvOptions& options) {
  const char delimiter = other.syntax.delimiter;
  const std::size_t misfits = count_misfits(aligned), other_misfits = count_misfits(other);
  if (aligned.width < 2) return delimiter == '\t' && other_misfits > 0 && misfits == 0; // Tabs indent one column.
  const std::vector<CsvRecord>& records = aligned.records;
  const std::vector<bool> numeric = numeric_columns(aligned);
  const bool has_numbers = std::ranges::count(numeric, true) > 0;
  if (other.width == 1) {
    const std::string_view top = other.records[0][0];
    if (records[0].starts_quoted && top.find("\" \"") != top.npos) return true; // As R's write.table writes names.
    if (!has_numbers) return misfits == 0 && top.find("  ") != top.npos;
    // A short name above cells such as "Room 1" is a column of text.
    const CsvRecord& full = *std::ranges::find(records, aligned.width, &CsvRecord::size);
    const std::size_t numbers = full.count(looks_numeric);
    return records[0].size >= aligned.width || options.row_names || numbers == 0 || numbers == full.size;
  }

  // A delimiter that turns up in most rows, other than as a decimal comma, is there to cut them.
  const auto has_delimiter = [&](const CsvRecord& record) {
    for (std::size_t column = 0; column < record.size; ++column)
      if (const std::string_view cell = record[column]; cell.find(delimiter) != cell.npos)
        if (cell[0] == delimiter || cell.back() == delimiter || !looks_numeric(cell)) return true;
    return false;
  };
  if (!has_numbers || 2 * std::ranges::count_if(records, has_delimiter) >= std::ssize(records)) return false;
  if (misfits != other_misfits) return misfits < other_misfits;
  // Both fit, so `other` is wrong only if it joins cells, takes rows for comments, or makes a column of aligning tabs.
  const auto joins = [](const CsvRecord& record) { return record.count(holds_several_cells) > 0; };
  if (std::ranges::any_of(other.records, joins) || (delimiter == '\t' && records.size() > other.records.size()))
    return misfits == 0;
  return delimiter == '\t' && aligned.width < other.records.back().filled && misfits == 0;
}

// Runs of blanks, unless only single spaces fit, as where empty cells lie between them.
CsvSample read_spaced(const File& file, TextPosition start) {
  CsvSample aligned = choose_delimiter(file, start, {&blanks, 1});
  if (count_misfits(aligned) == 0) return aligned;
  CsvSample single = choose_delimiter(file, start, " ");
  return count_misfits(single) == 0 && single.width == aligned.records[0].size ? single : aligned;
}

CsvSample find_delimiter(const File& file, TextPosition start, const CsvOptions& options) {
  CsvSample sample = choose_delimiter(file, start, possible_delimiters(file, start));
  if (file.read(start.offset, sample.end.offset - start.offset).find_first_of(" \t") == std::string::npos)
    return sample;
  try {
    if (CsvSample spaced = read_spaced(file, start); is_aligned(spaced, sample, options)) return spaced;
  } catch (const std::runtime_error&) { // A wrong delimiter can make a quote seem never to close.
  }
  return sample;
}

// "1.5" proves that the point marks decimals. "1.500" does not, since it may group thousands.
bool proves_decimal(std::string_view cell, char mark) {
  if (cell.find(mark) == cell.npos || !parse_number(cell, mark)) return false;
  cell.remove_prefix(cell.find_first_of("0123456789.,"));
  const std::size_t at = cell.find(mark);
  return at == 0 || at > 3 || cell[0] == '0' || cell.size() - at != 4;
}

// The mark that goes with the delimiter, unless the sample proves the other and only the other.
char choose_decimal(const CsvSample& sample) {
  const auto proven = [&](char mark) {
    for (const CsvRecord& record : sample.records)
      for (std::size_t column = 0; record.size == sample.width && column < record.size; ++column)
        if (proves_decimal(record[column], mark)) return true;
    return false;
  };
  const auto [usual, other] = sample.syntax.delimiter == ';' ? std::pair(',', '.') : std::pair('.', ',');
  return !proven(usual) && proven(other) ? other : usual;
}

} // namespace

CsvSample sample_csv(const File& file, const CsvOptions& options) {
  check_options(options);
  LineReader title(file, start_of_text(file), file.size());
  const std::optional<char> declared = declared_delimiter(file, title.position());
  while (title.position().line <= options.skip_lines.value_or(declared ? 1 : 0) && !title.done()) title.take();
  const TextPosition start = title.position();
  const std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
  CsvSample sample = !delimiter         ? find_delimiter(file, start, options)
                     : delimiter == ' ' ? read_spaced(file, start)
                                        : choose_delimiter(file, start, {&*delimiter, 1});
  // The columns are now known, and they tell which of the lines that start with '#' are rows.
  sample.syntax.numeric = numeric_columns(sample);
  if (file.read(start.offset, sample.end.offset - start.offset).find('#') != std::string::npos) {
    sample = read_sample(file, start, sample.syntax);
    if (find_width(sample) == 0) throw file_error(file.path(), "holds no table");
  }
  sample.decimal = options.decimal ? *options.decimal : choose_decimal(sample);
  return sample;
}

} // namespace shardgrad::detail
