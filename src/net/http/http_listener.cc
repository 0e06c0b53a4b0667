// One thread performs the I/O of all connections. Handlers run on a thread pool, so they may block.

#include <absl/cleanup/cleanup.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/serializer.hpp>
#include <boost/beast/http/string_body.hpp>

#include <algorithm>
#include <limits>
#include <list>
#include <set>
#include <span>
#include <thread>

#include "base/fair_share.h"
#include "base/text.h"
#include "net/dispatcher.h"
#include "net/listener.h"

namespace testscope::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using Parser = http::request_parser<http::string_body>;
using SteadyClock = std::chrono::steady_clock;

constexpr size_t kMaxConnections = 4096;
constexpr size_t kMaxHeaderBytes = 64 << 10;
constexpr size_t kHeaderReadBytes = 4 << 10;
constexpr size_t kChunkReadBytes = 64 << 10;
// Transferring one body may take at most this multiple of the client timeout.
constexpr int kTimeoutsPerBody = 20;
// This padding lets a parser that reads past the end of its input use the body without a copy.
constexpr size_t kBodyPaddingBytes = 64;

// Wraps a client socket with optional TLS. A read or write throws if it fails or misses its
// deadline.
class SocketStream {
 public:
  SocketStream(tcp::socket socket, asio::ssl::context* tls) : tcp_(std::move(socket)) {
    if (tls != nullptr) tls_.emplace(tcp_, *tls);
  }

  tcp::socket& socket() { return tcp_.socket(); }

  awaitable<void> Handshake(SteadyClock::time_point deadline) {
    tcp_.expires_at(deadline);
    if (tls_) co_await tls_->async_handshake(asio::ssl::stream_base::server, use_awaitable);
  }

  awaitable<size_t> Read(asio::mutable_buffer buffer, SteadyClock::time_point deadline) {
    tcp_.expires_at(deadline);
    if (tls_) return tls_->async_read_some(buffer, use_awaitable);
    return tcp_.async_read_some(buffer, use_awaitable);
  }

  awaitable<size_t> Write(std::span<const asio::const_buffer> buffers,
                          SteadyClock::time_point deadline) {
    tcp_.expires_at(deadline);
    if (tls_) return tls_->async_write_some(buffers, use_awaitable);
    return tcp_.async_write_some(buffers, use_awaitable);
  }

 private:
  beast::tcp_stream tcp_;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> tls_;
};

std::optional<Compression> ParseContentEncoding(std::string_view header) {
  const std::string encoding = ToLower(header);
  if (encoding.empty() || encoding == "identity") return Compression::kNone;
  if (encoding == "gzip" || encoding == "x-gzip") return Compression::kGzip;
  if (encoding == "zstd") return Compression::kZstd;
  return std::nullopt;
}

Status ParseRequestHeader(const Parser::value_type& header, Request& request) {
  request.method =
      header.method() == http::verb::head ? "GET" : std::string(header.method_string());
  for (const auto& field : header) {
    request.headers.push_back({std::string(field.name_string()), std::string(field.value())});
  }
  const std::string_view target = header.target();
  const size_t query_start = target.find('?');
  request.path = target.substr(0, query_start);
  if (query_start != target.npos) request.query = TRY(ParseQuery(target.substr(query_start + 1)));
  return {};
}

http::response<http::string_body> ToBeastResponse(Response response, bool head_only,
                                                  bool keep_alive) {
  http::response<http::string_body> message;
  message.result(response.status);
  for (auto& [name, value] : response.headers) {
    std::ranges::replace_if(value, [](unsigned char c) { return c < ' '; }, ' ');
    message.insert(name, value);
  }
  if (response.status >= 200 && response.status != 204 && response.status != 304) {
    message.content_length(response.body.size());
    if (!head_only) message.body() = std::move(response.body);
  }
  message.keep_alive(keep_alive);
  return message;
}

// Runs tasks on a small primary pool, and on an overflow pool only when the primary pool is busy. A
// single pool would pick the longest-idle thread, which has the coldest caches. The task of a
// client that has its share of the threads waits without a thread. Only the I/O thread may use this
// class.
class HttpWorkerPool {
 public:
  awaitable<void> RunTask(uint64_t client, const std::function<void()>& task) {
    if (!thread_shares_.TryAcquire(client)) co_await WaitForThread(client);
    const absl::Cleanup release_share = [&] { ReleaseThread(client); };
    const bool use_primary = busy_thread_count_ < kPrimaryThreads;
    busy_thread_count_ += use_primary;
    const absl::Cleanup release_thread = [&] { busy_thread_count_ -= use_primary; };
    co_await asio::co_spawn(use_primary ? primary_pool_ : overflow_pool_, InvokeTask(task),
                            use_awaitable);
  }

  void Join() {
    primary_pool_.join();
    overflow_pool_.join();
  }

 private:
  static constexpr size_t kPrimaryThreads = 4, kOverflowThreads = 28;

  struct WaitingTask {
    uint64_t client;
    asio::steady_timer* timer;  // Cancelling it resumes the task.
  };

  awaitable<void> WaitForThread(uint64_t client) {
    const auto executor = co_await asio::this_coro::executor;
    asio::steady_timer timer(executor, SteadyClock::time_point::max());
    waiting_tasks_.push_back({client, &timer});
    beast::error_code cancellation_error;
    co_await timer.async_wait(asio::redirect_error(use_awaitable, cancellation_error));
  }

  void ReleaseThread(uint64_t client) {
    thread_shares_.Release(client);
    for (auto waiting = waiting_tasks_.begin(); waiting != waiting_tasks_.end();) {
      if (thread_shares_.TryAcquire(waiting->client)) {
        waiting->timer->cancel();
        waiting = waiting_tasks_.erase(waiting);
      } else {
        ++waiting;
      }
    }
  }

  static awaitable<void> InvokeTask(const std::function<void()>& task) {
    task();
    co_return;
  }

  asio::thread_pool primary_pool_{kPrimaryThreads}, overflow_pool_{kOverflowThreads};
  size_t busy_thread_count_ = 0;  // Counts only primary pool threads.
  FairShare thread_shares_{kPrimaryThreads + kOverflowThreads};
  std::list<WaitingTask> waiting_tasks_;
};

class HttpConnection {
 public:
  HttpConnection(tcp::socket socket, asio::ssl::context* tls, Dispatcher& dispatcher,
                 HttpWorkerPool& workers, Millis timeout)
      : stream_(std::move(socket), tls),
        dispatcher_(dispatcher),
        workers_(workers),
        timeout_(timeout) {}

  awaitable<void> Serve() {
    stream_.socket().set_option(tcp::no_delay(true));
    peer_ = stream_.socket().remote_endpoint().address().to_string();
    co_await stream_.Handshake(SteadyClock::now() + timeout_);
    for (bool keep_alive = true; keep_alive && !stopping_;) keep_alive = co_await ServeRequest();
  }

  // Closes the connection immediately, or after the response if a request is being handled.
  void Stop() {
    stopping_ = true;
    if (!handling_request_) std::ignore = stream_.socket().close(ignored_error_);
  }

 private:
  // Reads one request and sends its response. Returns whether the connection can be reused.
  awaitable<bool> ServeRequest() {
    Parser parser;
    parser.header_limit(kMaxHeaderBytes);
    parser.body_limit(std::numeric_limits<uint64_t>::max());
    Request request;
    request.peer = peer_;
    has_read_body_ = false;
    Response response = co_await ReadAndHandleRequest(parser, request);

    const bool fully_read = has_read_body_ || parser.is_done();
    const bool keep_alive = fully_read && parser.keep_alive() && !stopping_;
    co_await SendResponse(std::move(response), parser.get().method() == http::verb::head,
                          keep_alive);
    handling_request_ = false;
    if (!fully_read && !stopping_) co_await DrainInput();
    co_return keep_alive;
  }

  awaitable<Response> ReadAndHandleRequest(Parser& parser, Request& request) {
    const auto header_deadline = SteadyClock::now() + timeout_;
    while (!parser.is_header_done()) {
      const beast::error_code error =
          co_await FeedParser(parser, kHeaderReadBytes, header_deadline);
      if (error) co_return MakeParseErrorResponse(request, error);
    }
    Status header_status = ParseRequestHeader(parser.get(), request);
    if (header_status)
      header_status = dispatcher_.CheckBodySize(parser.content_length().value_or(0));
    if (!header_status) co_return dispatcher_.MakeErrorResponse(request, header_status.error());

    const auto compression = ParseContentEncoding(request.GetHeader("Content-Encoding"));
    if (!compression) {
      co_return dispatcher_.MakeErrorResponse(request, 415,
                                              "the Content-Encoding must be gzip, zstd or none");
    }
    std::optional<Response> response;
    // A chunked body is checked once it turns out to be large.
    const bool needs_precheck = compression != Compression::kNone ||
                                parser.content_length().value_or(0) > Dispatcher::kSmallBodyBytes;
    if (needs_precheck) response = co_await PrecheckRequest(request);
    if (response) co_return std::move(*response);
    Dispatcher::MemoryReservation reservation(dispatcher_);
    response = co_await ReadBody(parser, request, reservation, needs_precheck);
    if (response) co_return std::move(*response);

    handling_request_ = true;
    const std::function<void()> handle_request = [&] {
      response = dispatcher_.HandleRequest(request, *compression, reservation);
      std::string().swap(request.body);
    };
    co_await workers_.RunTask(dispatcher_.GetClientKey(request), handle_request);
    co_return std::move(*response);
  }

  awaitable<std::optional<Response>> PrecheckRequest(const Request& request) {
    std::optional<Response> response;
    const std::function<void()> precheck = [&] { response = dispatcher_.PrecheckRequest(request); };
    co_await workers_.RunTask(dispatcher_.GetClientKey(request), precheck);
    co_return response;
  }

  // Reads the body into `request`. Returns an error response on failure and nullopt on success.
  awaitable<std::optional<Response>> ReadBody(Parser& parser, Request& request,
                                              Dispatcher::MemoryReservation& reservation,
                                              bool is_prechecked) {
    if (parser.is_done()) co_return std::nullopt;
    if (beast::iequals(request.GetHeader("Expect"), "100-continue")) {
      Response continue_response;
      continue_response.status = 100;
      co_await SendResponse(std::move(continue_response), false, true);
    }
    const auto body_deadline = SteadyClock::now() + kTimeoutsPerBody * timeout_;
    if (parser.content_length()) {
      const Status status = co_await ReadSizedBody(*parser.content_length(), body_deadline,
                                                   reservation, request.body);
      if (status) co_return std::nullopt;
      std::string().swap(request.body);
      co_return dispatcher_.MakeErrorResponse(request, status.error());
    }
    std::string& body = parser.get().body();
    body.reserve(Dispatcher::kSmallBodyBytes + kBodyPaddingBytes);
    parser.eager(true);
    while (!parser.is_done()) {
      const beast::error_code error =
          co_await FeedParser(parser, kChunkReadBytes, GetNextDeadline(body_deadline));
      if (error) co_return MakeParseErrorResponse(request, error);
      if (body.size() > Dispatcher::kSmallBodyBytes && !std::exchange(is_prechecked, true)) {
        if (auto response = co_await PrecheckRequest(request)) co_return response;
      }
      const Status reserve_status = reservation.GrowTo(body.size());
      if (!reserve_status) co_return dispatcher_.MakeErrorResponse(request, reserve_status.error());
    }
    input_buffer_.shrink_to_fit();
    request.body = std::move(body);
    co_return std::nullopt;
  }

  // Reads `size` bytes from the socket straight into `body`, which saves the parser's copy.
  awaitable<Status> ReadSizedBody(size_t size, SteadyClock::time_point deadline,
                                  Dispatcher::MemoryReservation& reservation, std::string& body) {
    // The pages are not touched, and so take no memory, until their bytes arrive.
    body.resize_and_overwrite(size + kBodyPaddingBytes, [&](char*, size_t) { return size; });
    size_t received_bytes = asio::buffer_copy(asio::buffer(body), input_buffer_.data());
    input_buffer_.consume(received_bytes);
    for (;;) {
      if (const Status status = reservation.GrowTo(received_bytes); !status) co_return status;
      if (received_bytes == size) break;
      received_bytes +=
          co_await stream_.Read(asio::buffer(body) + received_bytes, GetNextDeadline(deadline));
    }
    has_read_body_ = true;
    co_return Status();
  }

  // Passes the buffered input to `parser`, and reads up to `read_bytes` more if it consumed
  // nothing.
  awaitable<beast::error_code> FeedParser(Parser& parser, size_t read_bytes,
                                          SteadyClock::time_point deadline) {
    if (input_buffer_.size() > 0) {
      beast::error_code error;
      const size_t consumed_bytes = parser.put(input_buffer_.data(), error);
      input_buffer_.consume(consumed_bytes);
      if (error != http::error::need_more) co_return error;
      if (consumed_bytes > 0) co_return beast::error_code();
      if (input_buffer_.size() > kMaxHeaderBytes)
        co_return beast::error_code(http::error::header_limit);
    }
    const size_t received_bytes =
        co_await stream_.Read(input_buffer_.prepare(read_bytes), deadline);
    input_buffer_.commit(received_bytes);
    co_return beast::error_code();
  }

  awaitable<void> SendResponse(Response response, bool head_only, bool keep_alive) {
    auto message = ToBeastResponse(std::move(response), head_only, keep_alive);
    http::response_serializer<http::string_body> serializer(message);
    const auto body_deadline = SteadyClock::now() + kTimeoutsPerBody * timeout_;
    std::vector<asio::const_buffer> write_buffers;
    while (!serializer.is_done()) {
      serializer.next(ignored_error_, [&](beast::error_code&, const auto& buffers) {
        write_buffers.assign(asio::buffer_sequence_begin(buffers),
                             asio::buffer_sequence_end(buffers));
      });
      const size_t sent_bytes =
          co_await stream_.Write(write_buffers, GetNextDeadline(body_deadline));
      serializer.consume(sent_bytes);
    }
  }

  // Discards the remaining input. Closing a socket with unread input resets the connection, and the
  // client would lose the response.
  awaitable<void> DrainInput() {
    std::ignore = stream_.socket().shutdown(tcp::socket::shutdown_send, ignored_error_);
    const auto deadline = SteadyClock::now() + timeout_;
    input_buffer_.clear();
    for (;;) co_await stream_.Read(input_buffer_.prepare(kHeaderReadBytes * 4), deadline);
  }

  SteadyClock::time_point GetNextDeadline(SteadyClock::time_point body_deadline) const {
    return std::min<SteadyClock::time_point>(body_deadline, SteadyClock::now() + timeout_);
  }

  Response MakeParseErrorResponse(const Request& request, beast::error_code error) const {
    return dispatcher_.MakeErrorResponse(request, error == http::error::header_limit ? 431 : 400,
                                         "the request is not valid HTTP/1.1: " + error.message());
  }

  SocketStream stream_;
  Dispatcher& dispatcher_;
  HttpWorkerPool& workers_;
  Millis timeout_;
  std::string peer_;
  beast::flat_buffer input_buffer_;
  beast::error_code ignored_error_;
  bool has_read_body_ = false;  // True if the current request's body bypassed the parser.
  bool handling_request_ = false;
  bool stopping_ = false;
};

class HttpListener final : public Listener {
 public:
  HttpListener(const ListenOptions& options, Handler handler)
      : options_(options), dispatcher_(std::move(handler), options.max_body_bytes) {}

  ~HttpListener() override {
    if (!thread_.joinable()) return;
    asio::post(io_, [this] {
      acceptor_.close();
      for (HttpConnection* connection : connections_) connection->Stop();
    });
    thread_.join();
    workers_.Join();
  }

  Status LoadCertificate() try {
    if (options_.certificate.empty()) return {};
    tls_.emplace(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
    tls_->use_certificate_chain_file(options_.certificate);
    tls_->use_private_key_file(options_.private_key, asio::ssl::context::pem);
    return {};
  } catch (const boost::system::system_error& error) {
    return InvalidInput("cannot use the certificate {} with the key {}: {}",
                        options_.certificate.string(), options_.private_key.string(),
                        error.code().message());
  }

  Status Start() try {
    Address& address = options_.address;
    const auto endpoints = tcp::resolver(io_).resolve(address.host, std::to_string(address.port));
    acceptor_ = tcp::acceptor(io_, endpoints.begin()->endpoint());
    address.port = acceptor_.local_endpoint().port();
    asio::co_spawn(io_, AcceptConnections(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
    return {};
  } catch (const boost::system::system_error& error) {
    return Fail(ErrorKind::kUnavailable, "cannot listen on {}: {}", options_.address.ToString(),
                error.code().message());
  }

  const Address& address() const override { return options_.address; }

 private:
  awaitable<void> AcceptConnections() {
    asio::steady_timer retry_timer(io_);
    while (acceptor_.is_open()) {
      try {
        tcp::socket socket = co_await acceptor_.async_accept(use_awaitable);
        if (connections_.size() < kMaxConnections) {
          asio::co_spawn(io_, HandleConnection(std::move(socket)), asio::detached);
        }
        continue;
      } catch (const boost::system::system_error&) {
        if (!acceptor_.is_open()) break;
      }
      // The most likely cause is file descriptor exhaustion, so retry after a delay.
      retry_timer.expires_after(Millis(50));
      co_await retry_timer.async_wait(use_awaitable);
    }
  }

  awaitable<void> HandleConnection(tcp::socket socket) {
    if (!acceptor_.is_open()) co_return;
    HttpConnection connection(std::move(socket), tls_ ? &*tls_ : nullptr, dispatcher_, workers_,
                              options_.client_timeout);
    connections_.insert(&connection);
    const absl::Cleanup unregister = [&] { connections_.erase(&connection); };
    co_await connection.Serve();
  }

  ListenOptions options_;
  Dispatcher dispatcher_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_{1};
  HttpWorkerPool workers_;
  tcp::acceptor acceptor_{io_};
  std::set<HttpConnection*> connections_;  // Accessed only by the I/O thread.
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<Listener>> StartHttpListener(const ListenOptions& options, Handler handler) {
  auto listener = std::make_unique<HttpListener>(options, std::move(handler));
  TRY(listener->LoadCertificate());
  TRY(listener->Start());
  return listener;
}

}  // namespace testscope::net
