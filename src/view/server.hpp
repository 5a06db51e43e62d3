#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/input_file.hpp"
#include "base/temporary.hpp"
#include "tracebraid/view.hpp"
#include "view/viewer.hpp"

namespace httplib {
struct Request;
struct Response;
}  // namespace httplib

namespace tracebraid::serving {

/// Serves one trace on loopback until a viewer has it.
///
/// Three things keep the trace from others. Its path holds a secret, for other users of this
/// machine. A request from any origin but the viewer's is refused, for other pages in the browser.
/// So is one for another host name, for a page whose own name was made to resolve to loopback.
class Server {
public:
  /// Writes the trace to the path that it is given, and may say what to show first.
  using Writer = std::function<std::optional<Focus>(const std::string&)>;

  /// Takes the port before it calls `write`, so that a mistake shows at once.
  Server(const ViewOptions& options, const Writer& write);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  /// Whether serving has ended.
  [[nodiscard]] bool wait_for(std::chrono::milliseconds patience) const;
  [[nodiscard]] bool was_fetched() const;

private:
  using Clock = std::chrono::steady_clock;
  class Listener;

  void answer(const httplib::Request& request, httplib::Response& response);
  void send(const InputFile& file, bool is_trace, httplib::Response& response);
  void end_transfer(bool has_delivered_trace);
  void serve();

  Viewer viewer_;
  std::string trace_path_;
  std::unique_ptr<Listener> listener_;
  std::uint16_t port_;
  std::string address_;
  std::optional<TemporaryFolder> folder_;
  std::optional<InputFile> trace_;
  Clock::duration linger_{};

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  Clock::time_point deadline_;
  unsigned transfers_ = 0;
  bool was_fetched_ = false;
  bool is_cancelled_ = false;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace tracebraid::serving
