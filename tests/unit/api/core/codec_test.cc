#include "api/core/codec.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace testscope::api {
namespace {

enum class SampleColor : uint8_t { kRed, kDarkBlue };
BOOST_DESCRIBE_ENUM(SampleColor, kRed, kDarkBlue)

struct SampleBase {
  static constexpr std::array kRequired = {"name"};

  std::string name;
  std::optional<int64_t> count;

  bool operator==(const SampleBase&) const = default;
};
BOOST_DESCRIBE_STRUCT(SampleBase, (), (name, count))

struct SampleRecord : SampleBase {
  bool default_ = false;
  double ratio = 0;
  SampleColor color{};
  TestId test_id{1};
  Millis duration_ms{};
  Instant at;
  Omittable<std::string> note;
  std::vector<SampleBase> children;
  std::map<std::string, int64_t> totals;
  std::variant<int64_t, std::string> key;

  auto TieMembers() const {
    return std::tie(name, count, default_, ratio, color, test_id, duration_ms, at,
                    static_cast<const std::optional<std::string>&>(note), children, totals, key);
  }
};
BOOST_DESCRIBE_STRUCT(SampleRecord, (SampleBase),
                      (default_, ratio, color, test_id, duration_ms, at, note, children, totals,
                       key))

struct SampleCamelCase {
  static constexpr bool kCamelCase = true;

  int64_t receipt_id = 0;
};
BOOST_DESCRIBE_STRUCT(SampleCamelCase, (), (receipt_id))

// Generates UTF-8 text with the characters that JSON must escape.
std::string GenerateText() {
  const auto character = rc::gen::element<std::string>("a", " ", "\"", "\\", "/", "\n", "\x1f",
                                                       std::string(1, '\0'), "é", "\u2028", "😀");
  std::string text;
  for (const std::string& part : *rc::gen::container<std::vector<std::string>>(character))
    text += part;
  return text;
}

SampleBase GenerateSampleBase() {
  SampleBase base{GenerateText()};
  if (*rc::gen::arbitrary<bool>()) base.count = *rc::gen::arbitrary<int64_t>();
  return base;
}

SampleRecord GenerateSampleRecord() {
  SampleRecord record{GenerateSampleBase()};
  record.default_ = *rc::gen::arbitrary<bool>();
  record.ratio = *rc::gen::arbitrary<int32_t>() / 64.0;
  record.color = *rc::gen::element(SampleColor::kRed, SampleColor::kDarkBlue);
  record.test_id = TestId(*rc::gen::positive<int32_t>());
  record.duration_ms = Millis(*rc::gen::arbitrary<int64_t>());
  record.at = FromEpochMillis(*rc::gen::inRange<int64_t>(0, 4'000'000'000'000));
  if (*rc::gen::arbitrary<bool>()) record.note = GenerateText();
  for (int remaining = *rc::gen::inRange(0, 4); remaining > 0; --remaining) {
    record.children.push_back(GenerateSampleBase());
    record.totals[GenerateText()] = *rc::gen::arbitrary<int64_t>();
  }
  record.key = *rc::gen::arbitrary<int64_t>();
  if (*rc::gen::arbitrary<bool>()) record.key = GenerateText();
  return record;
}

std::string GetReadError(std::string_view text, MessageKind kind = MessageKind::kRequest) {
  const auto record = FromJson<SampleRecord>(text, "the body", kind);
  return record ? "" : record.error().message;
}

RC_GTEST_PROP(CodecTest, RoundTripsRandomValues, ()) {
  const SampleRecord expected = GenerateSampleRecord();
  for (const MessageKind kind : {MessageKind::kRequest, MessageKind::kResponse}) {
    const auto actual = FromJson<SampleRecord>(ToJson(expected), "the body", kind);
    RC_ASSERT(actual.has_value());
    RC_ASSERT((actual->TieMembers() == expected.TieMembers()));
  }
}

TEST(CodecTest, WritesDocumentedWireForms) {
  SampleRecord record{{"a"}};
  record.color = SampleColor::kDarkBlue;
  record.at = FromEpochMillis(1500);
  EXPECT_EQ(ToJson(record),
            R"({"name":"a","count":null,"default":false,"ratio":0,"color":"dark_blue","test_id":1,)"
            R"("duration_ms":0,"at":1.5,"children":[],"totals":{},"key":0})");
  EXPECT_EQ(ToJson(SampleCamelCase{7}), R"({"receiptId":7})");
  EXPECT_EQ(ToJson(std::nan("")), "null");
}

TEST(CodecTest, RequestMayOmitOptionalMembersAndAddUnknownOnes) {
  EXPECT_EQ(GetReadError(R"({"name":"a","ratio":null,"unknown":1})"), "");
  EXPECT_EQ(GetReadError("{}"), R"(the body has no member "name")");
}

TEST(CodecTest, ResponseNeedsEveryMemberThatIsNotNullable) {
  EXPECT_EQ(GetReadError(R"({"name":"a"})", MessageKind::kResponse),
            R"(the body has no member "default")");
}

TEST(CodecTest, ErrorNamesInvalidMember) {
  for (const auto& [text, expected_prefix] : std::map<std::string, std::string>{
           {"[]", "the body must be a JSON object"},
           {"{", "the body: "},
           {R"({"name":1})", "name must be a string"},
           {R"({"name":"","count":1.5})", "count"},
           {R"({"name":"","default":"true"})", "default must be true or false"},
           {R"({"name":"","color":"green"})", "color"},
           {R"({"name":"","test_id":0})", "test_id"},
           {R"({"name":"","children":[{"name":""},{"name":2}]})", "children[1]: name must be"},
       }) {
    EXPECT_THAT(GetReadError(text), testing::StartsWith(expected_prefix)) << text;
  }
}

TEST(CodecTest, SchemaRequiresWhatReadingRequires) {
  for (const auto& [kind, expected] : {std::pair{MessageKind::kRequest, R"(["name"])"},
                                       std::pair{MessageKind::kResponse, R"(["name","count"])"}}) {
    SchemaContext context{.kind = kind};
    EXPECT_EQ(Codec<SampleBase>::MakeSchema(context).at("$ref"), "#/components/schemas/SampleBase");
    EXPECT_EQ(SerializeJson(context.definitions.at("SampleBase").at("required")), expected);
  }
}

}  // namespace
}  // namespace testscope::api
