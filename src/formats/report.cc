#include "formats/report.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/compress.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/encoding.h"
#include "formats/failure_message.h"
#include "formats/json_reader.h"
#include "formats/reader.h"
#include "formats/times.h"
#include "formats/unsupported_formats.h"
#include "formats/xml_node.h"

namespace testscope::formats {
namespace {

constexpr size_t kMaxDetectionBytes = 256 << 10;
constexpr std::string_view kWhitespace = " \t\r\n";

const ReportFormat kOtlp = {
    .name = "OTLP JSON",
    .syntax = Syntax::kLines,
    .content = ContentKind::kSpans,
    .detection_pattern = R"re(\A\s*\{\s*"resource(?:Spans|Logs|Metrics)"\s*:)re",
};

constexpr std::array kFormats = {
    &kOtlp,
#define FORMAT(name) &name,
#include "formats/formats.inc"
#undef FORMAT
};

// For kXml, `text` is the name of the root element, and `root` is null until the file is parsed.
const ReportFormat* FindFormatByPattern(Syntax syntax, std::string_view text,
                                        pugi::xml_node root = {}) {
  static const auto kDetectionPatterns = [] {
    std::array<std::unique_ptr<RE2>, kFormats.size()> patterns;
    std::ranges::transform(kFormats, patterns.begin(), [](const ReportFormat* format) {
      return std::make_unique<RE2>(std::string(format->detection_pattern), RE2::Latin1);
    });
    return patterns;
  }();
  const re2::StringPiece prefix(text.data(), std::min(text.size(), kMaxDetectionBytes));
  const auto anchor = syntax == Syntax::kXml ? RE2::ANCHOR_BOTH : RE2::UNANCHORED;
  for (size_t i = 0; i < kFormats.size(); ++i) {
    if (kFormats[i]->syntax != syntax) continue;
    if (kFormats[i]->matches_xml != nullptr && !kFormats[i]->matches_xml(root)) continue;
    if (kDetectionPatterns[i]->Match(prefix, 0, prefix.size(), anchor, nullptr, 0))
      return kFormats[i];
  }
  return nullptr;
}

// Returns the root element name, or an empty string if `text` is not XML. Other output, such as
// npm's, may precede the XML declaration.
std::string_view FindRootElementName(std::string_view text) {
  static const RE2 kRoot(
      R"((?s)\A(?:[^<{]*\n<\?xml.*?\?>)?(?:\s|<\?.*?\?>|<!--.*?-->|<![A-Z][^>\[]*(?:\[.*?\])?\s*>)*)"
      R"(<([\w:.-]+))",
      RE2::Latin1);
  re2::StringPiece name;
  RE2::PartialMatch({text.data(), std::min(text.size(), kMaxDetectionBytes)}, kRoot, &name);
  return {name.data(), name.size()};
}

// Reserves executions according to `file_bytes`, because moving them is expensive and unused
// capacity is not resident in memory.
ReportFile MakeEmptyReport(const ReportFormat& format, size_t file_bytes) {
  constexpr size_t kLargeFileBytes = 16 << 10;
  constexpr size_t kMinBytesPerResult = 80;
  ReportFile report{.format = format.name, .content = format.content};
  if (format.content == ContentKind::kTests && file_bytes >= kLargeFileBytes) {
    report.job.executions.reserve(
        std::min(file_bytes / kMinBytesPerResult, limits::kMaxExecutions));
  }
  return report;
}

// Frees the memory of `text` and returns its former size.
size_t ReleaseBuffer(std::string& text) { return std::string(std::move(text)).size(); }

Result<ReportFile> ReadWithFormat(const ReportFormat& format, const ParsedDocument& document,
                                  size_t file_bytes) {
  ReportFile report = MakeEmptyReport(format, file_bytes);
  TRY(format.read(document, report));
  return report;
}

// Checks the depth of all elements without recursion, including those that no reader visits.
Status CheckXmlDepth(const pugi::xml_document& xml) {
  size_t depth = 1;
  for (pugi::xml_node node = xml.first_child(); node;) {
    if (depth > limits::kMaxNesting && node.type() == pugi::node_element)
      return CheckNestingDepth(depth);
    pugi::xml_node next = node.first_child();
    if (next) ++depth;
    while (!next && depth > 0) {
      next = node.next_sibling();
      if (next) break;
      node = node.parent();
      --depth;
    }
    node = next;
  }
  return {};
}

// Keeps what the description of a syntax error needs, because the parser overwrites the text.
class XmlErrorLocator {
 public:
  explicit XmlErrorLocator(std::string_view text)
      : is_line_break_(text.size()), last_tag_offset_(text.rfind('<')) {
    for (size_t offset = text.find('\n'); offset != text.npos; offset = text.find('\n', offset + 1))
      is_line_break_[offset] = true;
  }

  std::unexpected<Error> MakeError(const pugi::xml_parse_result& result) const {
    const size_t error_offset = std::min<size_t>(result.offset, is_line_break_.size());
    size_t line = 1;
    size_t line_offset = 0;
    for (size_t offset = 0; offset < error_offset; ++offset) {
      if (!is_line_break_[offset]) continue;
      ++line;
      line_offset = offset + 1;
    }
    return InvalidInput("invalid XML at line {}, column {}: {}{}", line,
                        error_offset - line_offset + 1, ToLower(result.description()),
                        last_tag_offset_ < error_offset ? "; the file seems to be truncated" : "");
  }

 private:
  std::vector<bool> is_line_break_;
  size_t last_tag_offset_;
};

// Overwrites `text`, in which FindRootElementName must find a name.
Result<ReportFile> ReadXml(const ReportFormat& format, std::string& text) {
  // A reference to NUL, in decimal or hexadecimal form, would truncate the string that contains it.
  static const RE2 kNulReference("&#x?0+;", RE2::Latin1);
  if (text.contains("&#")) RE2::GlobalReplace(&text, kNulReference, "");
  const XmlErrorLocator error_locator(text);
  constexpr size_t kTrailerBytes = 512;
  const std::string trailer = text.substr(text.size() - std::min(text.size(), kTrailerBytes));
  std::string outer_text = text.substr(0, kMaxDetectionBytes);
  text.push_back('\0');  // The parser replaces the last byte with a terminator.
  pugi::xml_document xml;
  const auto parse_result = xml.load_buffer_inplace(
      text.data(), text.size(), pugi::parse_default & ~pugi::parse_wconv_attribute,
      pugi::encoding_utf8);
  if (!parse_result) return error_locator.MakeError(parse_result);
  TRY(CheckXmlDepth(xml));
  const size_t root_offset = std::max<ptrdiff_t>(0, xml.document_element().offset_debug());
  outer_text.replace(std::min(root_offset, outer_text.size()), outer_text.npos, trailer);
  ReportFile report = MakeEmptyReport(format, text.size());
  // A file of concatenated reports has several root elements.
  TimeSpanAccumulator span;
  for (const pugi::xml_node root : xml.children()) {
    if (root.type() != pugi::node_element) continue;
    const ReportFormat* root_format = FindFormatByPattern(Syntax::kXml, GetTagName(root), root);
    if (root_format == nullptr || root_format->content != format.content) {
      return InvalidInput("<{}> follows the {} report; move it to a separate file",
                          Truncate(GetTagName(root), 40), format.name);
    }
    if (root == xml.document_element()) report.format = root_format->name;
    TRY(root_format->read({.xml = root, .text = outer_text}, report));
    span.Add(std::exchange(report.job.start, std::nullopt),
             std::exchange(report.job.duration, std::nullopt));
  }
  report.job.start = span.start();
  report.job.duration = span.duration();
  return report;
}

// Replaces the text around the JSON value with spaces, because redirected stdout includes lines
// from npm or Yarn. Line breaks are kept, so that errors report the correct line number.
void ClearTextAroundJson(std::string& text) {
  static const RE2 kStart(R"((?:\A\s*|\n)(\{\s*"|\[\s*\{))", RE2::Latin1);
  re2::StringPiece start;
  if (!RE2::PartialMatch({text.data(), std::min(text.size(), kMaxDetectionBytes)}, kStart,
                         &start)) {
    return;
  }
  const auto fill_with_spaces = [&](size_t from, size_t to) {
    std::replace_if(&text[from], &text[to], [](char c) { return c != '\n'; }, ' ');
  };
  const size_t begin = start.data() - text.data();
  fill_with_spaces(0, begin);
  const size_t last_offset = text.find_last_of("{}[]\"");
  if (text[last_offset] == '}' || text[last_offset] == ']')
    fill_with_spaces(last_offset + 1, text.size());
}

std::unexpected<Error> MakeJsonError(std::string_view text, const std::string& message) {
  // A truncated file may end before any text that identifies its format.
  if (message.ends_with("incomplete JSON")) {
    return InvalidInput("{}; the file seems to be truncated", message);
  }
  const bool is_known_format = FindFormatByPattern(Syntax::kJson, text) != nullptr ||
                               FindFormatByPattern(Syntax::kJsonItems, text) != nullptr;
  const ErrorKind kind = is_known_format ? ErrorKind::kInvalid : ErrorKind::kNotFound;
  static const RE2 kAdjacentValues(R"([}\]]\s*[{\[])", RE2::Latin1);
  if (!message.ends_with("extra data") ||
      !RE2::PartialMatch({text.data(), text.size()}, kAdjacentValues)) {
    return Fail(kind, "{}", message);
  }
  return Fail(kind, "{}",
              is_known_format
                  ? "the file has several JSON reports, or a report and other JSON output; "
                    "write each report to its own file"
                  : "this is JSON Lines, but not a test report in a known format");
}

const ReportFormat* FindFormatByContent(Syntax syntax, JsonNode document) {
  const auto* match = std::ranges::find_if(kFormats, [&](const ReportFormat* format) {
    return format->syntax == syntax && format->matches(document);
  });
  return match != kFormats.end() ? *match : nullptr;
}

Result<ReportFile> ReadJson(std::string& text) {
  if (IsEmptyJsonArray(text)) return MakeEmptyReport(kCucumber, 0);
  const size_t file_bytes = text.size();
  const ReportFormat* format = nullptr;
  ReportFile report;
  const auto read_item = [&](JsonNode item) -> Status {
    if (format == nullptr) {
      format = FindFormatByContent(Syntax::kJsonItems, item);
      if (format == nullptr) return {};
      report = MakeEmptyReport(*format, file_bytes);
    }
    return format->read({.json = item}, report);
  };
  JsonReader reader;
  if (!TRY(reader.ParseItems(text, read_item))) {
    const Result<JsonNode> root = reader.Parse(text);
    if (!root) return MakeJsonError(text, root.error().message);
    ReleaseBuffer(text);
    format = FindFormatByContent(Syntax::kJson, *root);
    if (format != nullptr) return ReadWithFormat(*format, {.json = *root}, file_bytes);
    for (const JsonNode item : root->items()) TRY(read_item(item));
  }
  if (format == nullptr) return MakeUnknownFormatError();
  return report;
}

Result<ReportFile> DetectAndRead(std::string text, const UriLoader& load_uri) {
  size_t first_offset = text.find_first_not_of(kWhitespace);
  if (first_offset == std::string::npos) return Fail(ErrorKind::kNotFound, "the file is empty");

  if (const std::string_view root = FindRootElementName(text); !root.empty()) {
    const ReportFormat* format = FindFormatByPattern(Syntax::kXml, root);
    return format != nullptr ? ReadXml(*format, text) : MakeUnknownFormatError();
  }
  if (const ReportFormat* format = FindFormatByPattern(Syntax::kLines, text)) {
    if (format == &kOtlp) {
      return ReportFile{.format = kOtlp.name, .content = kOtlp.content, .spans = std::move(text)};
    }
    return ReadWithFormat(*format, {.text = text, .load_uri = load_uri}, text.size());
  }
  ClearTextAroundJson(text);
  first_offset = text.find_first_not_of(kWhitespace);
  return text[first_offset] == '{' || text[first_offset] == '[' ? ReadJson(text)
                                                                : MakeUnknownFormatError();
}

// Returns whether a JSON report follows other output in `text`, possibly on the same line.
bool HasJsonReportAfterText(std::string_view text) {
  static const RE2 kStart(R"((\{\s*"|\[\s*\{))", RE2::Latin1);
  text = Trim(text);
  re2::StringPiece start;
  if (!FindRootElementName(text).empty() ||
      !RE2::PartialMatch({text.data(), text.size()}, kStart, &start) ||
      start.data() == text.data()) {
    return false;
  }
  text.remove_prefix(start.data() - text.data());
  const auto matches_format = [&](Syntax syntax) {
    const ReportFormat* format = FindFormatByPattern(syntax, text);
    // The patterns of Allure and CTRF also match keys that are common in application logs.
    return format != nullptr && format != &kAllure && format != &kCtrf;
  };
  return matches_format(Syntax::kJson) || matches_format(Syntax::kJsonItems) ||
         ResemblesTestReport(text);
}

// Like DetectAndRead, but names a format that is known and not supported.
Result<ReportFile> ReadOrExplainFormat(std::string text, const UriLoader& load_uri) {
  const std::string prefix = text.substr(0, kRecognitionBytes);
  // An archive without compression can contain a report that a reader would find.
  if (prefix.starts_with("PK\x03\x04")) return std::unexpected(*RecognizeUnsupportedFormat(prefix));
  Result<ReportFile> report = DetectAndRead(std::move(text), load_uri);
  // A reader finds nothing in another format that has the same root element.
  const bool is_empty_xml = report && prefix.starts_with('<') && report->job == Job();
  if (report ? !is_empty_xml : report.error().kind != ErrorKind::kNotFound) return report;
  if (auto error = RecognizeUnsupportedFormat(prefix)) return std::unexpected(*std::move(error));
  if (!report && HasJsonReportAfterText(prefix)) {
    return InvalidInput(
        "other output precedes a JSON report, which is not in a known format or does not start a "
        "line; write the report to its own file");
  }
  if (!report && ResemblesTestReport(prefix)) report.error().kind = ErrorKind::kInvalid;
  return report;
}

// Removes a line number from `path`, as in "test/cart_test.exs:7".
void RemoveLineSuffix(std::string& path) {
  static const RE2 kLineSuffix(R"((\.\w+)(?::\d+){1,2}\z)", RE2::Latin1);
  if (!path.empty() && path.back() >= '0' && path.back() <= '9' && path.contains(':'))
    RE2::Replace(&path, kLineSuffix, "\\1");
}

}  // namespace

std::span<const ReportFormat* const> GetFormats() { return kFormats; }

std::unexpected<Error> MakeUnknownFormatError() {
  std::vector<std::string_view> names;
  for (const ReportFormat* format : kFormats) {
    if (format->content != ContentKind::kCoverage) names.push_back(format->name);
  }
  const std::string format_list = JoinText(names, ", ");
  return Fail(ErrorKind::kNotFound, "this is not a test report in a known format ({})",
              format_list);
}

bool IsEmptyJsonArray(std::string_view text) {
  text = Trim(text);
  return text.starts_with('[') && Trim(text.substr(1)) == "]";
}

Result<ReportFile> ReadReport(std::string bytes, const UriLoader& load_uri) {
  if (bytes.starts_with("\x1f\x8b")) bytes = TRY(DecompressGzip(bytes, limits::kMaxFileBytes));
  std::string text = TRY(ToUtf8(std::move(bytes)));
  ReportFile report = TRY(ReadOrExplainFormat(std::move(text), load_uri));
  for (Execution& execution : report.job.executions) RemoveLineSuffix(execution.name.file_path);
  SelectFailureMessages(report.job.executions);
  // Releases the reserved capacity if the file consisted mostly of test output.
  if (auto& executions = report.job.executions; executions.size() < executions.capacity() / 16)
    executions.shrink_to_fit();
  return report;
}

}  // namespace testscope::formats
