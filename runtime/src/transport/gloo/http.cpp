#include "transport/gloo/http.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

#include <system_error>

namespace shardgrad::detail::http {
namespace {

constexpr ev_ssize_t longest_headers = 4096;
constexpr timeval tick_interval{0, 200'000};
/// For a connection to say what it wants. An answer may take any time.
constexpr int seconds_to_ask = 30;

template <class T> Owned<T> own(T* made, void (*release)(T*), const char* what) {
  if (!made) throw std::system_error(errno, std::generic_category(), what);
  return {made, release};
}

Owned<event_base> new_loop() { return own(event_base_new(), event_base_free, "event_base_new"); }

std::string_view contents(evhttp_request* request) {
  evbuffer* const body = evhttp_request_get_input_buffer(request);
  return {reinterpret_cast<const char*>(evbuffer_pullup(body, -1)), evbuffer_get_length(body)};
}

} // namespace

Response post(const Endpoint& server, const std::string& path, std::string_view body, std::chrono::seconds patience) {
  const Owned<event_base> loop = new_loop();
  struct Call {
    event_base* loop;
    Response response{Status::none, "nothing accepts connections there"};
  } call{loop.get()};
  const auto connection = own(evhttp_connection_base_new(loop.get(), nullptr, server.host().c_str(), server.port()),
                              evhttp_connection_free, "evhttp_connection_base_new");
  evhttp_connection_set_timeout(connection.get(), static_cast<int>(patience.count()));
  evhttp_connection_set_max_headers_size(connection.get(), longest_headers);

  const auto on_answer = [](evhttp_request* answer, void* argument) {
    Call& call = *static_cast<Call*>(argument);
    if (answer && evhttp_request_get_response_code(answer) != 0)
      call.response = {static_cast<Status>(evhttp_request_get_response_code(answer)), std::string(contents(answer))};
    event_base_loopbreak(call.loop);
  };
  const auto on_error = [](evhttp_request_error error, void* argument) {
    static_cast<Call*>(argument)->response.body = error == EVREQ_HTTP_TIMEOUT ? "there was no reply"
                                                  : error == EVREQ_HTTP_EOF   ? "the connection was closed"
                                                                              : "another program listens there";
  };
  evhttp_request* const request = evhttp_request_new(on_answer, &call);
  evhttp_request_set_error_cb(request, on_error);
  evhttp_add_header(evhttp_request_get_output_headers(request), "Host", server.host().c_str());
  evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  const timeval deadline{patience.count() + 1, 0};
  event_base_loopexit(loop.get(), &deadline);
  if (evhttp_make_request(connection.get(), request, EVHTTP_REQ_POST, path.c_str()) == 0)
    event_base_dispatch(loop.get());
  return call.response;
}

std::string_view Request::path() const { return evhttp_request_get_uri(request_); }
std::string_view Request::body() const { return contents(request_); }

void Request::answer(Status status, std::string_view body) const {
  evbuffer_add(evhttp_request_get_output_buffer(request_), body.data(), body.size());
  evhttp_send_reply(request_, static_cast<int>(status), nullptr, nullptr);
}

Server::Server(const Endpoint& where, std::size_t longest_body, std::unique_ptr<Handler> handler)
    : handler_(std::move(handler)), loop_(new_loop()), http_(own(evhttp_new(loop_.get()), evhttp_free, "evhttp_new")) {
  constexpr unsigned options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
  evconnlistener* const listener = evconnlistener_new_bind(loop_.get(), nullptr, nullptr, options, SOMAXCONN,
                                                           where.address(), static_cast<int>(where.length()));
  if (!listener) throw std::system_error(errno, std::generic_category());
  evhttp_bind_listener(http_.get(), listener);
  evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_POST);
  evhttp_set_max_headers_size(http_.get(), longest_headers);
  evhttp_set_max_body_size(http_.get(), static_cast<ev_ssize_t>(longest_body));
  evhttp_set_timeout(http_.get(), seconds_to_ask);
  const auto on_request = [](evhttp_request* request, void* handler) {
    static_cast<Handler*>(handler)->handle(Request(request));
  };
  evhttp_set_gencb(http_.get(), on_request, handler_.get());

  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      event_base_loopexit(loop_.get(), &tick_interval);
      event_base_dispatch(loop_.get());
      handler_->tick();
    }
  });
}

} // namespace shardgrad::detail::http
