#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/cache/index.hpp"
#include "base/workers.hpp"
#include "model/alignment.hpp"
#include "model/source.hpp"
#include "model/value_ref.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid {

/// Which events a pass wants.
struct Selection {
  TimeSpan window;                  ///< The default also holds the events without a time.
  std::vector<bool> sources;        ///< By source.
  std::vector<std::string> events;  ///< Globs of event names. Empty: all.
  bool values = true;               ///< As in Demand, like the next three.
  bool code = false;
  bool statements = false;
  bool fields = true;
  /// What the pass finds is not reported, as its events are only read for those of another.
  bool is_quiet = false;
  Diagnostics* witness = nullptr;  ///< Also hears what the pass has found, when it ends.

  [[nodiscard]] bool wants(std::string_view event_name) const;
  /// For a pass that reads only the names, streams and times of events.
  [[nodiscard]] Selection without_fields() const;
};

/// Consecutive events of the timeline. It keeps their batches alive, so it can go to a worker.
struct EventRun {
  std::vector<EventRef> events;
  Time previous_time = no_time;  ///< Of the last event before this run that the tracer recorded.
  std::vector<std::shared_ptr<const Batch>> batches;
};

/// Hands out events in time order; equal times keep the order of source, chunk and row.
class OrderedEvents {
public:
  OrderedEvents() = default;
  OrderedEvents(const OrderedEvents&) = delete;
  OrderedEvents& operator=(const OrderedEvents&) = delete;
  virtual ~OrderedEvents() = default;

  /// Replaces `run` by the next events, a few thousand at most. False when none are left.
  virtual bool next(EventRun& run) = 0;
};

/// The sources with their clocks solved: all that a writer sees. Each pass decodes anew, in
/// bounded memory.
class Braid {
public:
  Braid() = default;
  Braid(const Braid&) = delete;
  Braid& operator=(const Braid&) = delete;
  virtual ~Braid() = default;

  [[nodiscard]] virtual const Options& options() const = 0;
  [[nodiscard]] virtual std::span<const std::unique_ptr<Source>> sources() const = 0;
  [[nodiscard]] virtual const Alignment& alignment() const = 0;
  /// The user's window and filters. A writer may widen a copy, to learn the state at a cut.
  [[nodiscard]] virtual const Selection& selection() const = 0;
  /// Covers every event with a time, and may be a little wider. Empty (first > last) if none has.
  [[nodiscard]] virtual TimeSpan extent() const = 0;
  [[nodiscard]] virtual Workers& workers() const = 0;
  [[nodiscard]] virtual Diagnostics& diagnostics() const = 0;
  /// Absorbs what each pass has found.
  [[nodiscard]] virtual Diagnostics& found_by_passes() const { return diagnostics(); }
  /// Its key covers all that decides the events and their times, but not the selection.
  [[nodiscard]] virtual cache::Index index() const { return {}; }

  [[nodiscard]] virtual std::unique_ptr<OrderedEvents> in_order(
      const Selection& selection) const = 0;

  /// The cheaper pass, in no order: `visit(batch, lane)` runs on all workers, as in
  /// `Workers::for_each`.
  virtual void in_any_order(const Selection& selection,
                            const std::function<void(const Batch&, unsigned)>& visit) const = 0;
};

}  // namespace tracebraid
