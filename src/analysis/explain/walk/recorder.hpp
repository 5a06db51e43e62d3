#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/explain/walk/history.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::analysis {

/// Writes the history, from what each event adds to the model's stream.
class Recorder {
public:
  static constexpr meaning::Wants wants{
      .slices = true, .flows = true, .kernel = true, .stack_switches = true};

  Recorder(meaning::Model& model, History& history);

  /// Call it for every event, when the model has taken it in.
  void take(const meaning::Occurrence& event, bool is_loss);
  /// The interpreter has handed its activity on, and begins another.
  void begin_run() { taken_ = {}; }

  /// The slices that the last event ended.
  [[nodiscard]] std::span<const meaning::Slice> ended() const { return ended_; }
  /// Where the last event happened. A switch happens to the thread that gets the CPU.
  [[nodiscard]] LaneId lane_of(meaning::Occurrence& event);

private:
  struct Taken {
    std::size_t kernel = 0;
    std::size_t flows = 0;
    std::size_t slices = 0;
    std::size_t stack_switches = 0;
  };
  struct Stream {
    Time last_event = no_time;
    LaneId cpu = no_lane;  // Whose switches it holds.
    bool is_lost = false;
  };
  struct Machine {
    std::vector<LaneId> cpus;
    std::optional<Placement> first_switch;
    std::uint32_t lost_streams = 0;
  };

  LaneId add_lane(LaneId& known, const Lane& lane);
  LaneId thread_lane(meaning::ThreadId thread);
  LaneId cpu_lane(std::uint32_t machine, std::uint32_t cpu, std::uint32_t source);
  LaneId track_lane(meaning::TrackId track);
  LaneId end_lane(const meaning::FlowEnd& end);

  void take_action(const meaning::KernelAction& action, Stream& stream);
  void switch_out(const meaning::KernelAction& action, LaneId cpu);
  void switch_in(LaneId thread, LaneId cpu, bool is_guess);
  void wake(const meaning::KernelAction& action, LaneId cpu);
  void take_flow(const meaning::Flow& flow);
  void note_top(meaning::TrackId track);
  void take_stack_switches(std::span<const meaning::StackSwitch> switches);
  void lend_function(std::uint64_t context_id, const Top& top);
  void set_lost(Stream& stream, bool is_lost);

  meaning::Model& model_;
  const meaning::Output& output_ = model_.output;
  History& history_;
  Taken taken_;
  std::span<const meaning::Slice> ended_;
  LaneId switched_to_ = no_lane;
  std::vector<LaneId> by_thread_;
  std::vector<LaneId> by_track_;
  std::vector<Machine> machines_;
  std::vector<std::vector<Stream>> streams_;  // By source.
  /// Linux may begin to wake a thread that is still on its way to sleep.
  std::map<LaneId, Status> early_wakes_;
};

}  // namespace tracebraid::analysis
