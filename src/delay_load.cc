// Loads libcurl and libpq at the first call of one of their functions. With their dependencies they
// are 30 shared libraries, which most commands do not need.
//
// These definitions take precedence over the libraries' own, so the linker finds both libraries
// unused. A call of a function that is not listed here still links, and its library then loads at
// startup; tests/e2e/test_startup.py detects that.
#include <curl/curl.h>
#include <dlfcn.h>
#include <libpq-fe.h>

#include <cstdarg>
#include <stdexcept>
#include <string>

namespace {

// packaging/common.sh and packaging/debian/control name these libraries too.
constexpr const char* kLibcurl = "libcurl.so.4";
constexpr const char* kLibpq = "libpq.so.5";

// Returns the function `name` of `library`, or of a preloaded library that interposes it. Throws
// std::runtime_error if it cannot be loaded, so a server fails one request and can try again.
template <typename Function>
Function* LoadFunction(const char* library, const char* name) {
  void* address = dlopen(library, RTLD_LAZY | RTLD_GLOBAL) ? dlsym(RTLD_NEXT, name) : nullptr;
  if (address == nullptr) {
    const char* reason = dlerror();
    throw std::runtime_error(std::string("cannot load ") + library + ": " +
                             (reason ? reason : name));
  }
  return reinterpret_cast<Function*>(address);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DELAY_LOAD(library, name, parameters, arguments)                        \
  extern "C" auto name parameters->decltype(name arguments) {                   \
    static auto* const function = LoadFunction<decltype(name)>(library, #name); \
    return function arguments;                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
DELAY_LOAD(kLibcurl, curl_easy_cleanup, (CURL* curl), (curl))
DELAY_LOAD(kLibcurl, curl_easy_init, (), ())
DELAY_LOAD(kLibcurl, curl_easy_nextheader,
           (CURL* curl, unsigned origin, int request, curl_header* previous),
           (curl, origin, request, previous))
DELAY_LOAD(kLibcurl, curl_easy_perform, (CURL* curl), (curl))
DELAY_LOAD(kLibcurl, curl_easy_reset, (CURL* curl), (curl))
DELAY_LOAD(kLibcurl, curl_easy_strerror, (CURLcode code), (code))
DELAY_LOAD(kLibcurl, curl_mime_addpart, (curl_mime* mime), (mime))
DELAY_LOAD(kLibcurl, curl_mime_data, (curl_mimepart* part, const char* data, size_t size),
           (part, data, size))
DELAY_LOAD(kLibcurl, curl_mime_encoder, (curl_mimepart* part, const char* name), (part, name))
DELAY_LOAD(kLibcurl, curl_mime_filename, (curl_mimepart* part, const char* name), (part, name))
DELAY_LOAD(kLibcurl, curl_mime_free, (curl_mime* mime), (mime))
DELAY_LOAD(kLibcurl, curl_mime_init, (CURL* curl), (curl))
DELAY_LOAD(kLibcurl, curl_mime_subparts, (curl_mimepart* part, curl_mime* mime), (part, mime))
DELAY_LOAD(kLibcurl, curl_mime_type, (curl_mimepart* part, const char* type), (part, type))
DELAY_LOAD(kLibcurl, curl_slist_append, (curl_slist* list, const char* text), (list, text))
DELAY_LOAD(kLibcurl, curl_slist_free_all, (curl_slist* list), (list))

DELAY_LOAD(kLibpq, PQclear, (PGresult* result), (result))
DELAY_LOAD(kLibpq, PQcmdTuples, (PGresult* result), (result))
DELAY_LOAD(kLibpq, PQconnectdbParams,
           (const char* const* keywords, const char* const* values, int expand_dbname),
           (keywords, values, expand_dbname))
DELAY_LOAD(kLibpq, PQconninfoFree, (PQconninfoOption* options), (options))
DELAY_LOAD(kLibpq, PQconninfoParse, (const char* text, char** error), (text, error))
DELAY_LOAD(kLibpq, PQenterPipelineMode, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQerrorMessage, (const PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQexec, (PGconn* connection, const char* query), (connection, query))
DELAY_LOAD(kLibpq, PQexitPipelineMode, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQfinish, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQftype, (const PGresult* result, int column), (result, column))
DELAY_LOAD(kLibpq, PQgetResult, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQgetisnull, (const PGresult* result, int row, int column),
           (result, row, column))
DELAY_LOAD(kLibpq, PQgetlength, (const PGresult* result, int row, int column),
           (result, row, column))
DELAY_LOAD(kLibpq, PQgetvalue, (const PGresult* result, int row, int column),
           (result, row, column))
DELAY_LOAD(kLibpq, PQntuples, (const PGresult* result), (result))
DELAY_LOAD(kLibpq, PQpipelineStatus, (const PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQpipelineSync, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQprepare,
           (PGconn* connection, const char* name, const char* query, int count, const Oid* types),
           (connection, name, query, count, types))
DELAY_LOAD(kLibpq, PQresultErrorField, (const PGresult* result, int field), (result, field))
DELAY_LOAD(kLibpq, PQresultStatus, (const PGresult* result), (result))
DELAY_LOAD(kLibpq, PQsendQueryPrepared,
           (PGconn* connection, const char* name, int count, const char* const* values,
            const int* lengths, const int* formats, int result_format),
           (connection, name, count, values, lengths, formats, result_format))
DELAY_LOAD(kLibpq, PQsetNoticeProcessor,
           (PGconn* connection, PQnoticeProcessor processor, void* argument),
           (connection, processor, argument))
DELAY_LOAD(kLibpq, PQsetSingleRowMode, (PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQstatus, (const PGconn* connection), (connection))
DELAY_LOAD(kLibpq, PQtransactionStatus, (const PGconn* connection), (connection))
// clang-format on

// curl.h wraps these two variadic functions in macros that require three arguments.
#undef curl_easy_getinfo
#undef curl_easy_setopt
// Their last named parameter is an enum, which is passed like the int to which it is promoted.
#pragma GCC diagnostic ignored "-Wvarargs"

extern "C" CURLcode curl_easy_getinfo(CURL* curl, CURLINFO info, ...) {
  static auto* const function = LoadFunction<decltype(curl_easy_getinfo)>(kLibcurl, __func__);
  std::va_list arguments;
  va_start(arguments, info);
  void* output = va_arg(arguments, void*);
  va_end(arguments);
  return function(curl, info, output);
}

// The number of `option` encodes the type of its value.
extern "C" CURLcode curl_easy_setopt(CURL* curl, CURLoption option, ...) {
  static auto* const function = LoadFunction<decltype(curl_easy_setopt)>(kLibcurl, __func__);
  std::va_list arguments;
  va_start(arguments, option);
  const bool is_long = option < CURLOPTTYPE_OBJECTPOINT;
  const bool is_offset = option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB;
  // NOLINTBEGIN(bugprone-branch-clone): curl_off_t is long on 64-bit systems only.
  const CURLcode code = is_long     ? function(curl, option, va_arg(arguments, long))
                        : is_offset ? function(curl, option, va_arg(arguments, curl_off_t))
                                    : function(curl, option, va_arg(arguments, void*));
  // NOLINTEND(bugprone-branch-clone)
  va_end(arguments);
  return code;
}
