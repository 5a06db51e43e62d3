#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/pcap/layers.hpp"
#include "model/source.hpp"

namespace tracebraid::pcap {

/// Turns the NTP and PTP messages of a capture into evidence of their servers' clocks.
///
/// A server stamps a message before the capture sees it, and a request after. That holds wherever
/// on the path the capture was taken, so the client's own stamps are not needed, and its clock need
/// not be the capture's.
class TimeServers {
public:
  void add(const Layers& packet, Reading captured);

  /// Adds a clock for each server, and its exchanges with `capture_clock`.
  void describe(SourceDescription& description) const;

private:
  struct Stamped {
    Reading server;
    Reading captured;
  };

  /// Evenly thinned as it grows, so that a long capture needs no more memory.
  class Series {
  public:
    void add(Stamped stamped);
    [[nodiscard]] const std::vector<Stamped>& items() const { return items_; }

  private:
    std::vector<Stamped> items_;
    std::uint64_t offered_ = 0;
    std::uint64_t stride_ = 1;
  };

  struct Server {
    Clock clock;
    Series sent;
    Series received;
  };

  /// A message whose stamp comes in a later one.
  struct Waiting {
    Reading captured;
    std::int64_t correction = 0;  // In nanoseconds.
  };

  void add_ntp(const Layers& packet, Reading captured);
  void add_ptp(Bytes message, Reading captured);
  /// Null if there are too many.
  Server* server(const std::string& name, bool is_unique);
  void wait(const std::string& key, Waiting message);
  std::optional<Waiting> answer(const std::string& key);

  std::map<std::string, Server> servers_;
  std::map<std::string, Waiting> waiting_;
  std::map<std::string, Waiting> waiting_longer_;
};

}  // namespace tracebraid::pcap
