// Reads a Go cover profile. Every line that a block spans is counted, and it is covered if any
// block on it ran.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/reader.h"
#include "formats/scan.h"

namespace testscope::formats {
namespace {

constexpr uint64_t kMaxSpannedLines = 50'000'000;

using LineRanges = std::vector<std::pair<uint32_t, uint32_t>>;

struct GoBlocks {
  LineRanges covered;
  LineRanges missed;
};

// Returns the line numbers in `ranges`. Overlapping ranges are merged, because with -coverpkg every
// package repeats every block.
Result<std::vector<uint32_t>> ExpandLineRanges(LineRanges& ranges, uint64_t& total_line_count) {
  std::ranges::sort(ranges);
  std::vector<uint32_t> lines;
  uint64_t next_line = 0;
  for (const auto& [first, last] : ranges) {
    for (next_line = std::max<uint64_t>(next_line, first); next_line <= last; ++next_line) {
      if (++total_line_count > kMaxSpannedLines) {
        return Fail(ErrorKind::kTooLarge, "the blocks span more than {} lines", kMaxSpannedLines);
      }
      lines.push_back(static_cast<uint32_t>(next_line));
    }
  }
  return lines;
}

struct GoBlock {
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  uint64_t hits = 0;
};

// Parses the text after the path, which has the form "LINE.COLUMN,LINE.COLUMN STATEMENTS HITS".
std::optional<GoBlock> ParseGoBlock(std::string_view text) {
  GoBlock block;
  uint64_t unused = 0;
  const auto consume_position = [&](uint32_t& line) {
    return ConsumeNumber(text, line) && ConsumePrefix(text, ".") && ConsumeNumber(text, unused);
  };
  const bool is_valid = consume_position(block.first_line) && ConsumePrefix(text, ",") &&
                        consume_position(block.last_line) && ConsumeSpaces(text) &&
                        ConsumeNumber(text, unused) && ConsumeSpaces(text) &&
                        ConsumeNumber(text, block.hits) && text.empty();
  return is_valid ? std::optional(block) : std::nullopt;
}

Status ReadGoCover(const ParsedDocument& document, ReportFile& report) {
  std::map<std::string_view, GoBlocks> files;
  auto current_file = files.end();
  std::string_view remaining = document.text;
  for (size_t line_number = 1; !remaining.empty(); ++line_number) {
    const std::string_view line = Trim(ConsumeLine(remaining));
    if (line.empty() || line.starts_with("mode:")) continue;
    const size_t colon = line.rfind(':');
    const auto block = colon == line.npos ? std::nullopt : ParseGoBlock(line.substr(colon + 1));
    if (!block) return InvalidInput("line {} is not a block of a Go cover profile", line_number);
    const std::string_view path = line.substr(0, colon);
    if (current_file == files.end() || current_file->first != path)
      current_file = files.try_emplace(path).first;
    (block->hits > 0 ? current_file->second.covered : current_file->second.missed)
        .emplace_back(block->first_line, block->last_line);
  }
  uint64_t total_line_count = 0;
  for (auto& [path, blocks] : files) {
    FileCoverage file{.path = std::string(path)};
    file.covered = TRY(ExpandLineRanges(blocks.covered, total_line_count));
    file.missed = TRY(ExpandLineRanges(blocks.missed, total_line_count));
    report.job.coverage.push_back(std::move(file));
  }
  return {};
}

}  // namespace

const ReportFormat kGoCover = {.name = "Go cover profile",
                               .syntax = Syntax::kLines,
                               .content = ContentKind::kCoverage,
                               .detection_pattern = R"(\A\s*mode: (?:set|count|atomic))",
                               .read = ReadGoCover};

}  // namespace testscope::formats
