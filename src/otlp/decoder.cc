#include "otlp/decoder.h"

#include "base/format.h"
#include "base/text.h"

namespace testscope::otlp {

Status Decoder::DecodeRequest(std::string body, Encoding encoding, const Envelope& envelope,
                              Batch& batch, const ItemReader& read_item) {
  batch.arena = std::make_shared<Arena>(std::move(body));
  try {
    Decoder(encoding, envelope, batch, read_item).ReadRequest();
  } catch (const DecodeError& decode_error) {
    return std::unexpected(decode_error.error);
  } catch (const protozero::exception& exception) {
    const bool is_json = batch.arena->body().starts_with('{');
    return InvalidInput("the body is not valid protobuf ({}){}", exception.what(),
                        is_json ? "; send JSON with Content-Type: application/json" : "");
  }
  // OTLP requires ignoring unknown fields, but a request with only unknown fields gets a warning.
  if (batch.resources.empty() && encoding == Encoding::kJson && batch.arena->body().contains('"') &&
      !batch.arena->body().contains(envelope.resources)) {
    batch.rejected.message =
        Format("the request has no \"{}\" field, so nothing was read", envelope.resources);
  }
  return {};
}

Decoder::Decoder(Encoding encoding, const Envelope& envelope, Batch& batch,
                 const ItemReader& read_item)
    : protobuf_reader_(batch.arena->body()),
      envelope_(envelope),
      batch_(batch),
      read_item_(read_item) {
  if (encoding == Encoding::kJson) json_reader_.emplace(*batch.arena);
}

void Decoder::ReadRequest() {
  ReadFields(Field{1, envelope_.resources, Repeated{[&] { ReadResourceGroup(); }}});
  CheckEnvelope();
  if (json_reader_) json_reader_->CheckEndOfInput();
}

void Decoder::ReadResourceGroup() {
  Resource resource;
  first_scope_index_ = batch_.scopes.size();
  ReadFields(Field{1, "resource",
                   Message{[&] { resource.attributes = ReadAttributesOnly("attributes"); }}},
             Field{2, envelope_.scopes, Repeated{[&] { ReadScopeGroup(); }}},
             Field{3, "schemaUrl", &resource.schema_url});
  CheckEnvelope();
  TrackAllocation(sizeof resource);
  batch_.resources.push_back(resource);
}

void Decoder::ReadScopeGroup() {
  Scope scope;
  items_in_scope_ = 0;
  const auto read_scope = [&] {
    AttributeListBuilder attributes(*this);
    ReadFields(Field{1, "name", &scope.name}, Field{2, "version", &scope.version},
               Field{3, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}});
    scope.attributes = attributes.Build();
  };
  const auto read_item = [&] {
    CheckEnvelope();
    read_item_(*this);
    ++items_in_scope_;
  };
  ReadFields(Field{1, "scope", Message{read_scope}}, Field{2, envelope_.items, Repeated{read_item}},
             Field{3, "schemaUrl", &scope.schema_url});
  TrackAllocation(sizeof scope);
  batch_.scopes.push_back(scope);
}

KeyValue Decoder::ReadKeyValue() {
  KeyValue pair;
  ReadFields(Field{1, "key", &pair.key},
             Field{2, "value", Message{[&] { pair.value = ReadValue(); }}});
  return pair;
}

Value Decoder::ReadValue() {
  if (depth_ == limits::kMaxNesting) {
    reader().RecordFieldError("is nested too deeply");
    return {};
  }
  Value value;
  std::string_view text;
  bool bool_value = false;
  int64_t int_value = 0;
  double double_value = 0;
  Bytes bytes;
  ++depth_;
  const uint32_t field_number = ReadFields(
      Field{1, "stringValue", &text}, Field{3, "intValue", &int_value},
      Field{2, "boolValue", &bool_value}, Field{4, "doubleValue", &double_value},
      Field{5, "arrayValue", Message{[&] { value.data = ReadArray(); }}},
      Field{6, "kvlistValue", Message{[&] { value.data = ReadAttributesOnly("values"); }}},
      Field{7, "bytesValue", &bytes});
  --depth_;
  switch (field_number) {
    case 1:
      return {text};
    case 2:
      return {bool_value};
    case 3:
      return {int_value};
    case 4:
      return {double_value};
    case 7:
      return {bytes};
    default:
      return value;
  }
}

Array Decoder::ReadArray() {
  ListBuilder<Value> values(*this, value_stack_);
  ReadFields(Field{1, "values", Repeated{[&] { values.Add(ReadValue()); }}});
  return values.Build();
}

Attributes Decoder::ReadAttributesOnly(std::string_view field_name) {
  AttributeListBuilder attributes(*this);
  ReadFields(Field{1, field_name, Repeated{[&] { attributes.ReadAttribute(); }}});
  return attributes.Build();
}

bool Decoder::ValidateItem(std::string_view name, std::string_view validation_error) {
  const std::optional<FieldValidationError> field_error = reader().TakeFieldError();
  if (!field_error && validation_error.empty()) return true;
  TrackAllocation(sizeof(KeyValue));
  if (batch_.rejected.count++ > 0) return false;
  batch_.rejected.message =
      Format("{}[{}].{}[{}].{}[{}]{}: {}", envelope_.resources, batch_.resources.size(),
             envelope_.scopes, batch_.scopes.size() - first_scope_index_, envelope_.items,
             items_in_scope_, name.empty() ? "" : Format(" (\"{}\")", Truncate(name, 100)),
             field_error ? Format("{} {}", field_error->field, field_error->requirement)
                         : validation_error);
  return false;
}

void Decoder::CheckEnvelope() {
  if (const std::optional<FieldValidationError> field_error = reader().TakeFieldError()) {
    throw DecodeError{InvalidInput("{}[{}]: {} {}", envelope_.resources, batch_.resources.size(),
                                   field_error->field, field_error->requirement)
                          .error()};
  }
}

void Decoder::ThrowTooLarge() const {
  throw DecodeError{Fail(ErrorKind::kTooLarge,
                         "the request contains too many {} and attributes; send smaller batches",
                         envelope_.items)
                        .error()};
}

}  // namespace testscope::otlp
