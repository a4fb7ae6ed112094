// As much HTTP as the rendezvous needs, from libevent.
#pragma once

#include "transport/gloo/endpoint.h"

#include <chrono>
#include <memory>
#include <string_view>
#include <thread>

struct event_base;
struct evhttp;
struct evhttp_request;

namespace shardgrad::detail::http {

enum class Status : int { none = 0, ok = 200, forbidden = 403, not_found = 404, gone = 410 };

struct Response {
  /// `none` if there was no answer, and then the body says why.
  Status status = Status::none;
  std::string body;
};

Response post(const Endpoint& server, const std::string& path, std::string_view body, std::chrono::seconds patience);

/// It must be answered once, on the server's thread, at any time.
class Request {
public:
  explicit Request(evhttp_request* request) : request_(request) {}

  std::string_view path() const;
  std::string_view body() const;
  void answer(Status status, std::string_view body) const;

private:
  evhttp_request* request_;
};

/// Its functions run on the server's thread.
class Handler {
public:
  virtual ~Handler() = default;
  virtual void handle(Request request) = 0;
  /// Several times a second.
  virtual void tick() = 0;
};

template <class T> using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Serves on a thread of its own. Whatever is not HTTP, is too long or stays silent is dropped.
class Server {
public:
  /// Throws std::system_error if it cannot listen there.
  Server(const Endpoint& where, std::size_t longest_body, std::unique_ptr<Handler> handler);

private:
  std::unique_ptr<Handler> handler_;
  Owned<event_base> loop_;
  Owned<evhttp> http_;
  std::jthread thread_;
};

} // namespace shardgrad::detail::http
