#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/diagnostics.hpp"
#include "model/batch.hpp"
#include "model/clock.hpp"
#include "tracebraid/summary.hpp"

namespace tracebraid {

/// One recording inside a source, such as the kernel trace of an LTTng session.
struct Trace {
  std::string name;
  /// What the tracer says of itself and its machine: "hostname", "tracer_name" and the like.
  std::vector<std::pair<std::string, std::variant<std::int64_t, std::string>>> environment;
  /// Traces that state the same share their CPUs and threads. Empty: a machine of its own.
  std::string machine;

  /// An entry of `environment` as text; empty if there is none.
  [[nodiscard]] std::string setting(std::string_view key) const;
};

struct Stream {
  std::string name;
  std::uint32_t trace = 0;
  /// Its format gives it no time, but tracebraid knows the field in which its tracer keeps one.
  bool time_is_inferred = false;
};

/// What the scan of a source found.
struct SourceDescription {
  /// The reader suggests the last part of its path; the pipeline has the last word.
  std::string name;
  std::string format;   ///< "ctf", "perfetto", "coresight".
  std::string version;  ///< For people: "1.8", "PFT 1.1".
  std::vector<Trace> traces;
  std::vector<Stream> streams;

  std::vector<Clock> clocks;
  ClockIndex main_clock = no_clock;  ///< The timeline's clock when this source is the reference.
  std::vector<Snapshot> snapshots;   ///< In the order in which they were taken.
  std::vector<Exchange> exchanges;
};

struct ReadingSpan {
  ClockIndex clock = no_clock;
  Reading first{};
  Reading last{};
};

/// A part of a source that decodes without the other parts.
struct Chunk {
  std::uint64_t id = 0;    ///< For the source's own use.
  std::uint64_t size = 0;  ///< Bytes of input, to show progress by.
  /// Covers every reading in it: the chunk is opened no sooner than its first, and a window skips
  /// it by these alone. A span on `no_clock`, or none at all, stands for events without a time.
  std::vector<ReadingSpan> spans;
};

/// What a pass over a source needs.
struct Demand {
  /// If false, nobody reads the slots, and a decoder may leave them unset.
  bool values = true;
  /// A decoder ends a batch at the first event that takes its `size_in_bytes()` past this.
  std::size_t batch_bytes = std::size_t{512} * 1024;
  /// Instruction traces give their ranges, each with its image, and what they could not follow.
  bool code = false;
  /// Also make the rows of model/statement.hpp.
  bool statements = false;
  /// If false, as `values` then is, nobody asks a class for more than its name.
  bool fields = true;
};

/// Decodes one chunk, on one thread at a time.
class Decoder {
public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Fills an empty batch, and returns whether more may follow. Rows come in any order, but none is
  /// earlier than the earliest of the batch before: a chunk in no order at all must be one batch.
  virtual bool decode(Batch& batch) = 0;

  /// Before the first batch: lets it leave out those at the start that have no reading in a span
  /// that `is_needed`. The later batches and the problems that it reports must stay as they were.
  virtual void skip(const std::function<bool(const ReadingSpan&)>& /*is_needed*/) {}
};

using TextSink = std::function<void(std::string_view)>;

/// A scanned input of one format. Its const members are safe to use from many threads.
class Source {
public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  SourceDescription description;

  /// Events of equal time keep the order of their chunks, so list each stream's chunks in order.
  [[nodiscard]] virtual std::vector<Chunk> chunks(const Demand& demand) const = 0;

  /// Bad bytes are reported to `diagnostics` and marked by a gap; all that is readable comes out.
  [[nodiscard]] virtual std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                                      Diagnostics& diagnostics) const = 0;

  /// Lists the container's own units with their offsets, as lines that are safe for a terminal.
  virtual void dump(const TextSink& out, Diagnostics& diagnostics) const = 0;

  /// What `info` shows of this format beyond events and clocks. `maps` is indexed by ClockIndex.
  [[nodiscard]] virtual std::vector<SummaryTable> tables(
      std::span<const std::shared_ptr<const ClockMap>> /*maps*/) const {
    return {};
  }

  /// The files that decide its events, but that neither its input holds nor an option names.
  /// Nothing if it cannot tell, and then the index keeps nothing that rests on its events.
  [[nodiscard]] virtual std::optional<std::vector<std::string>> side_files() const {
    return std::vector<std::string>();
  }
};

}  // namespace tracebraid
