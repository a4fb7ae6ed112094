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
  for (const CsvRecord& record : sample.records) ++counts[record.size()];
  std::size_t best = 0;
  for (const auto& [width, count] : counts) {
    if (width * count < sample.width * best) continue;
    sample.width = width;
    best = count;
  }
  return best;
}

CsvSample read_sample(const File& file, TextPosition start, char delimiter) {
  CsvSample sample;
  sample.delimiter = delimiter;
  CsvReader reader(file, start, file.size(), delimiter, CsvReader::Quotes::lenient);
  CsvRow row;
  for (Bytes text; sample.records.size() < sample_records || sample.end.offset - start.offset < sample_bytes;) {
    text.clear();
    if (!reader.next(row, text)) break;
    sample.records.emplace_back(row, reinterpret_cast<const char*>(text.data()));
    sample.end = reader.position();
  }
  return sample;
}

// The delimiter that cuts the most records into equally many cells. The comma loses a tie, as it also marks decimals.
CsvSample choose_delimiter(const File& file, TextPosition start, std::string_view candidates) {
  CsvSample best;
  double best_score = -1;
  std::exception_ptr failure;
  for (const char delimiter : candidates) {
    CsvSample sample;
    try {
      sample = read_sample(file, start, delimiter);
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
    const std::string text = file.read(start.offset, read_sample(file, start, ',').end.offset - start.offset);
    std::erase_if(others, [&](char delimiter) { return text.find(delimiter) == text.npos; });
  } catch (const std::runtime_error&) { // choose_delimiter reports it, unless another delimiter fits.
  }
  return others + ',';
}

// "1.5" proves that the point marks decimals. "1.500" does not, since it may group thousands.
bool proves_decimal(std::string_view cell, char mark) {
  if (cell.find(mark) == cell.npos || !parse_number(cell, mark)) return false;
  if (cell[0] == '-' || cell[0] == '+') cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at == 0 || at > 3 || cell[0] == '0' || cell.size() - at != 4;
}

// The mark that goes with the delimiter, unless the sample proves the other and only the other.
char choose_decimal(const CsvSample& sample) {
  const auto proven = [&](char mark) {
    for (const CsvRecord& record : sample.records)
      for (std::size_t column = 0; record.size() == sample.width && column < record.size(); ++column)
        if (proves_decimal(record[column], mark)) return true;
    return false;
  };
  const auto [usual, other] = sample.delimiter == ';' ? std::pair(',', '.') : std::pair('.', ',');
  return !proven(usual) && proven(other) ? other : usual;
}

} // namespace

CsvRecord::CsvRecord(const CsvRow& row, const char* text)
    : start(row.start), starts_quoted(row.starts_quoted), filled_(row.filled) {
  while (cells_.size() < row.size) text += cells_.emplace_back(text).size() + 1;
}

bool CsvRecord::spans_lines() const {
  return std::ranges::any_of(cells_, [](const std::string& cell) { return cell.find_first_of("\r\n") != cell.npos; });
}

CsvSample sample_csv(const File& file, const CsvOptions& options) {
  check_options(options);
  CsvReader title(file, start_of_text(file), file.size(), ',', CsvReader::Quotes::lenient);
  const std::optional<char> declared = declared_delimiter(file, title.position());
  title.skip_lines(options.skip_lines.value_or(declared ? 1 : 0));
  const std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
  const std::string candidates = delimiter ? std::string(1, *delimiter) : possible_delimiters(file, title.position());
  CsvSample sample = choose_delimiter(file, title.position(), candidates);
  // R's write.table puts spaces between quoted names.
  if (!delimiter && sample.width == 1 && sample.records[0].starts_quoted &&
      sample.records[0][0].find("\" \"") != std::string_view::npos)
    sample = choose_delimiter(file, title.position(), " ");
  sample.decimal = options.decimal ? *options.decimal : choose_decimal(sample);
  return sample;
}

} // namespace shardgrad::detail
