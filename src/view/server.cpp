#include "view/server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <random>
#include <system_error>

#include "base/text.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::serving {
namespace {

using namespace std::chrono_literals;

constexpr const char* loopback = "127.0.0.1";
constexpr std::string_view trace_name = "merged.pftrace";
constexpr std::size_t piece_size = std::size_t{256} * 1024;

/// Time for the last bytes to pass through a tunnel.
constexpr auto linger_after_trace = 2s;
/// A viewer that is served from a folder asks for fonts and icons once it has parsed the trace.
constexpr auto linger_for_assets = 10s;
constexpr std::uint64_t bytes_parsed_per_second = 5'000'000;

std::string secret() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

/// With any port, since a tunnel may have another at its far end.
bool is_loopback(std::string_view host) {
  const std::string name = lower_case(host.substr(0, host.rfind(':')));
  return name == loopback || name == "localhost";
}

/// Those that a browser insists on.
const char* content_type(std::string_view name) {
  constexpr std::pair<std::string_view, const char*> types[] = {
      {".html", "text/html; charset=utf-8"}, {".js", "text/javascript"}, {".css", "text/css"},
      {".wasm", "application/wasm"},         {".svg", "image/svg+xml"},  {".png", "image/png"}};
  for (const auto& [ending, type] : types) {
    if (name.ends_with(ending)) {
      return type;
    }
  }
  return "application/octet-stream";
}

}  // namespace

class Server::Listener final : public httplib::Server {
public:
  Listener() {
    // The default is SO_REUSEPORT, under which two views would share a port and its requests.
    set_socket_options([](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    set_keep_alive_timeout(1);  // Stopping waits for idle connections.
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() override { close(); }

  std::uint16_t bind(std::optional<std::uint16_t> wanted, std::uint16_t preferred) {
    const std::uint16_t first = wanted.value_or(preferred);
    if (first != 0 && bind_to_port(loopback, first)) {
      return first;
    }
    const int port = wanted.value_or(0) == 0 ? bind_to_any_port(loopback) : -1;
    if (port < 0) {
      throw Error(fmt::format("cannot serve on port {} of {}: {}. Choose another with --port",
                              first, loopback, std::generic_category().message(errno)));
    }
    return static_cast<std::uint16_t>(port);
  }

  /// Unlike `stop`, it also works before listening has begun.
  void close() {
    if (const int socket = svr_sock_.exchange(INVALID_SOCKET); socket != INVALID_SOCKET) {
      ::shutdown(socket, SHUT_RDWR);
      ::close(socket);
    }
  }
};

Server::Server(const ViewOptions& options, const Writer& write)
    : viewer_(options.ui),
      trace_path_(fmt::format("/{}/{}", secret(), trace_name)),
      listener_(std::make_unique<Listener>()),
      port_(listener_->bind(options.port, viewer_.is_folder() ? 0 : direct_port)),
      folder_(std::in_place) {
  const std::string path = fmt::format("{}/{}", folder_->path(), trace_name);
  address_ = viewer_.address(port_, trace_path_, write(path));
  trace_ = InputFile::on_disk(path, std::string(trace_name));
  linger_ = viewer_.is_folder()
                ? linger_for_assets + std::chrono::seconds(trace_->size() / bytes_parsed_per_second)
                : linger_after_trace;
  deadline_ = Clock::now() + options.timeout;
  listener_->set_pre_routing_handler([this](const auto& request, auto& response) {
    answer(request, response);
    return Listener::HandlerResponse::Handled;
  });
  thread_ = std::thread(&Server::serve, this);
}

Server::~Server() {
  {
    const std::scoped_lock lock(mutex_);
    is_cancelled_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool Server::wait_for(std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [this] { return has_ended_; });
}

bool Server::was_fetched() const {
  const std::scoped_lock lock(mutex_);
  return was_fetched_;
}

void Server::serve() {
  std::thread listening([this] { listener_->listen_after_bind(); });
  std::unique_lock lock(mutex_);
  while (!is_cancelled_ && (transfers_ != 0 || Clock::now() < deadline_)) {
    changed_.wait_until(lock, transfers_ != 0 ? Clock::now() + 1h : deadline_);
  }
  lock.unlock();
  listener_->close();
  listening.join();
  folder_.reset();
  lock.lock();
  has_ended_ = true;
  changed_.notify_all();
}

void Server::answer(const httplib::Request& request, httplib::Response& response) {
  const std::string host = request.get_header_value("Host");
  const std::string origin = request.get_header_value("Origin");
  if (!is_loopback(host) ||
      (!origin.empty() && origin != viewer_.origin() && origin != "http://" + host)) {
    response.status = 403;
    return;
  }
  response.set_header("Cache-Control", "no-store");
  response.set_header("Cross-Origin-Resource-Policy", "same-origin");
  response.set_header("X-Content-Type-Options", "nosniff");
  if (!origin.empty()) {
    response.set_header("Access-Control-Allow-Origin", origin);
  }
  const bool is_trace = request.path == trace_path_;
  const std::optional<InputFile> file = is_trace ? trace_ : viewer_.file(request.path);
  if (!file) {
    response.status = 404;
  } else if (request.method == "OPTIONS") {
    // Chrome asks before a page of the web may reach loopback.
    response.set_header("Access-Control-Allow-Private-Network", "true");
    response.status = 204;
  } else if (request.method == "GET" || request.method == "HEAD") {
    send(*file, is_trace && request.method == "GET" && request.ranges.empty(), response);
  } else {
    response.status = 405;
  }
}

void Server::send(const InputFile& file, bool is_trace, httplib::Response& response) {
  if (file.size() == 0) {
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    ++transfers_;
  }
  response.set_content_provider(
      file.size(), content_type(file.name()),
      [file](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        try {
          const std::string piece = file.read(offset, std::min(length, piece_size));
          return !piece.empty() && sink.write(piece.data(), piece.size());
        } catch (const Error&) {
          return false;  // The browser sees the transfer break off.
        }
      },
      [this, is_trace](bool is_complete) { end_transfer(is_trace && is_complete); });
}

void Server::end_transfer(bool has_delivered_trace) {
  const std::scoped_lock lock(mutex_);
  --transfers_;
  was_fetched_ = was_fetched_ || has_delivered_trace;
  deadline_ = was_fetched_ ? Clock::now() + linger_ : deadline_;
  changed_.notify_all();
}

}  // namespace tracebraid::serving

namespace tracebraid {

const std::string& View::address() const { return server_->address(); }

std::uint16_t View::port() const { return server_->port(); }

bool View::wait_for(std::chrono::milliseconds patience) const {
  return server_->wait_for(patience);
}

void View::wait() const {
  while (!wait_for(std::chrono::hours(1))) {
  }
}

bool View::was_fetched() const { return server_->was_fetched(); }

}  // namespace tracebraid
