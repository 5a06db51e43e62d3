#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "model/braid.hpp"

namespace tracebraid {

/// A chunk that a pass will decode.
struct PlannedChunk {
  Chunk chunk;
  std::uint32_t source = 0;
  TimeSpan span;  ///< Begins at `no_time` if some events have none.
  Serial first_event{};
};

/// What both kinds of pass share: which chunks to read, and what happens to each decoded batch.
class Pass {
public:
  /// What the pass finds goes to `findings` when it ends.
  Pass(const Braid& braid, Selection selection, Diagnostics& findings);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// In order of source and chunk.
  [[nodiscard]] const std::vector<PlannedChunk>& plan() const { return plan_; }
  [[nodiscard]] const Braid& braid() const { return braid_; }
  [[nodiscard]] Diagnostics& diagnostics() { return diagnostics_; }

  enum class Order : std::uint8_t { any, by_time };

  /// Decodes one chunk into batches whose rows have times and are selected.
  class Reader {
  public:
    Reader(Pass& pass, const PlannedChunk& chunk, std::size_t batch_bytes, Order order);

    /// Refills `batch`, and returns whether more may follow.
    bool read(Batch& batch);
    /// Under `Order::by_time`, no row of a later batch is earlier than this.
    [[nodiscard]] Time floor() const { return floor_; }

  private:
    void skip_to_window();
    void place(Batch& batch);
    void select(Batch& batch);

    Pass& pass_;
    const PlannedChunk& chunk_;
    Demand demand_;
    std::unique_ptr<Decoder> decoder_;
    std::optional<ClassCache<bool>> wanted_;
    bool needs_floor_;
    Time floor_;
    std::vector<Serial> next_events_;  // By clock.
  };

private:
  void finished(const Chunk& chunk);

  const Braid& braid_;
  Selection selection_;
  Diagnostics& findings_;
  Diagnostics diagnostics_;
  std::vector<PlannedChunk> plan_;
  std::mutex progress_mutex_;
  std::uint64_t total_size_ = 0;
  std::uint64_t finished_size_ = 0;
};

/// Covers the times of the events of `chunk` that have one. Empty (first > last) if none has.
[[nodiscard]] TimeSpan timed_span(const Chunk& chunk,
                                  std::span<const std::shared_ptr<const ClockMap>> maps);

}  // namespace tracebraid
