#pragma once

#include "net/http/message.h"

namespace testscope::server {

bool AcceptsGzip(const net::Request& request);

// Compresses `response` if it is successful text of at least 2 KiB and `request` accepts gzip.
void CompressIfEligible(const net::Request& request, net::Response& response);

}  // namespace testscope::server
