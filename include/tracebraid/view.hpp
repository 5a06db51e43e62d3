#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tracebraid/options.hpp"

namespace tracebraid {

// Not part of the API.
namespace serving {
class Server;
}

/// For `Timeline::view`.
struct ViewOptions {
  /// The address of a Perfetto viewer, or a folder with a build of one, which is then served too.
  std::string ui = "https://ui.perfetto.dev";
  std::optional<std::uint16_t> port;  ///< 0 is any free one. Unset: 9001 if it is free, else any.
  /// How long to wait for a viewer to fetch the trace.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
  /// A larger trace gets a warning. A tab has some 2 GB, and needs up to four times a trace's size.
  std::uint64_t warning_bytes = 500'000'000;
  MergeOptions merge;  ///< Its format is always Perfetto's.
};

/// A merged trace that is being served on 127.0.0.1. Serving ends, and the trace is removed, soon
/// after a viewer has fetched it, after `ViewOptions::timeout`, or with the last copy of this.
class View {
public:
  /// What to open in a browser. It holds a secret, without which the trace is not given out.
  [[nodiscard]] const std::string& address() const;
  [[nodiscard]] std::uint16_t port() const;

  /// Returns whether serving has ended, which it waits for up to `patience`.
  [[nodiscard]] bool wait_for(std::chrono::milliseconds patience) const;
  void wait() const;
  [[nodiscard]] bool was_fetched() const;

private:
  friend class Timeline;
  explicit View(std::shared_ptr<serving::Server> server) : server_(std::move(server)) {}

  std::shared_ptr<serving::Server> server_;
};

}  // namespace tracebraid
