#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "formats/perfetto/write/cut/marks.hpp"

namespace tracebraid::perfetto::relay {

/// Takes marks in time order, and finds how far each event reaches. It knows of no window, so what
/// it finds serves all.
class Sweep {
public:
  explicit Sweep(TakeReach take_reach) : take_reach_(std::move(take_reach)) {}

  void take(const Mark& mark);
  /// What still holds does so for ever.
  void finish();

  std::map<std::uint64_t, std::vector<LostEnd>> lost_ends;  ///< By the position of their bundle.

private:
  using Event = std::pair<Time, Item>;

  /// A binder transaction that was sent.
  struct Sent {
    Mark::Kind kind;
    std::vector<Event> events;  // All that its delivery needs to make sense.
  };
  struct OpenSlice {
    Event begin;
    std::shared_ptr<Sent> call;  // For the client's and the server's side of a binder call.
    std::uint32_t stream = 0;
    std::uint32_t tid = 0;
  };
  struct Steps {
    std::uint64_t link = 0;
    std::vector<Event> events;
  };

  // These mattered until now.
  void release(const Event& event) { reach_forward(event, now_); }
  void release(const std::vector<Event>& events);
  void release(const OpenSlice& slice);
  void reach_forward(const Event& event, Time until);
  void reach_back(const Event& event, Time from);

  std::shared_ptr<Sent> send(const Mark& mark, std::vector<Event> events);
  void begin_slice(const Mark& mark, std::shared_ptr<Sent> call = nullptr);
  std::optional<Event> end_slice(std::uint64_t key, const Event& end);
  void take_overflow(const Mark& mark);
  void take_value(std::uint64_t key, const Event& event);
  void forget_value(std::uint64_t key);
  void take_step(const Mark& mark);
  void take_switch(std::uint64_t key, const Event& event);
  void take_delivery(const Mark& mark);

  TakeReach take_reach_;
  Time now_ = no_time;
  std::unordered_map<std::uint64_t, std::vector<OpenSlice>> open_;
  std::unordered_map<std::uint64_t, Event> values_;
  std::unordered_map<std::uint64_t, Steps> steps_;
  std::unordered_map<std::uint64_t, std::vector<Event>> last_switches_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Sent>> in_flight_;
};

}  // namespace tracebraid::perfetto::relay
