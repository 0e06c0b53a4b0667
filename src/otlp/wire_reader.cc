#include "otlp/wire_reader.h"

#include <endian.h>

#include <cstring>

namespace testscope::otlp {

void WireReader::SetId(std::string_view bytes, TraceId& id) {
  if (bytes.size() == id.bytes.size()) {
    bytes.copy(id.bytes.data(), id.bytes.size());
  } else if (!bytes.empty()) {
    RecordFieldError("must be 16 bytes (32 hex digits)");
  }
}

void WireReader::SetId(std::string_view bytes, SpanId& id) {
  if (bytes.size() == sizeof id) {
    std::memcpy(&id, bytes.data(), sizeof id);
    id = be64toh(id);
  } else if (!bytes.empty()) {
    RecordFieldError("must be 8 bytes (16 hex digits)");
  }
}

}  // namespace testscope::otlp
