#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "hardware/flow/flow.hpp"
#include "hardware/trace_unit.hpp"

namespace tracebraid::coresight {

/// Reads the packets of one trace unit, from bytes that are out of their frames.
class PacketReader {
public:
  /// No call to `read` may leave more than this unread.
  static constexpr std::size_t longest_packet = 256;

  PacketReader() = default;
  PacketReader(const PacketReader&) = delete;
  PacketReader& operator=(const PacketReader&) = delete;
  virtual ~PacketReader() = default;

  /// Reads all whole packets and returns how many bytes they took; the rest comes again, with more.
  /// Where the calls cut the stream must make no difference.
  virtual std::size_t read(Bytes bytes) = 0;
  /// The same of the bytes before the stream ends or breaks.
  virtual std::size_t read_last(Bytes bytes) { return read(bytes); }

  /// The stream ends or breaks here: report what was held back. A new reader follows a break.
  virtual void finish() {}

  /// Whether `other`, a reader of the same class and unit, would make the same of all further
  /// bytes. Threads start readers in the middle of a stream, and keep the work of those that have
  /// come to the same state as the reader before them. With false, a stream has one thread.
  [[nodiscard]] virtual bool same_state(const PacketReader& /*other*/) const { return false; }
};

/// Where `dump` takes packets. All bytes are parts of those passed to `PacketReader::read`.
class Listing {
public:
  Listing() = default;
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  virtual ~Listing() = default;

  virtual void packet(Bytes bytes, std::string_view meaning) = 0;
  virtual void damage(Bytes bytes, std::string_view cause) = 0;
  virtual void skipped(Bytes bytes) = 0;
};

enum class CycleCounts : std::uint8_t { none, now_and_then, every_waypoint };

/// What a unit's registers mean to the layers that all protocols share.
struct UnitTraits {
  std::string version;  ///< For people: "PFT 1.1".
  std::uint8_t trace_id = 0;
  unsigned timestamp_bits = 0;  ///< Where its timestamps wrap. 0: it sends none.
  CycleCounts cycle_counts = CycleCounts::none;
  FlowRules flow;
};

struct Protocol {
  /// How its `TraceUnit::type` may begin: {"pft", "ptm"}. The longest match of all protocols wins.
  std::vector<std::string_view> types;
  /// The registers that it reads, in lower case. These are keys of --trace-unit.
  std::vector<std::string_view> registers;
  /// The register that holds the trace ID and the ID's lowest bit in it, for the key "id".
  std::string_view id_register;
  unsigned id_shift = 0;

  /// Throws Error, with only the cause, if the unit cannot be decoded. The others then go on.
  UnitTraits (*describe)(const TraceUnit& unit) = nullptr;
  std::unique_ptr<PacketReader> (*decoder)(const TraceUnit& unit, Flow& flow) = nullptr;
  std::unique_ptr<PacketReader> (*lister)(const TraceUnit& unit, Listing& listing) = nullptr;
  /// Only for a protocol that needs no registers: whether a file that starts so is its bare stream.
  bool (*recognise)(Bytes head) = nullptr;
};

[[nodiscard]] std::span<const Protocol> protocols();
/// The protocol of a `TraceUnit::type`, or null.
[[nodiscard]] const Protocol* find_protocol(std::string_view type);

struct SyncSearch {
  std::size_t skipped = 0;  ///< Bytes that are surely before it.
  bool found = false;       ///< It starts right after those.
};

/// Looks for the synchronisation packet of most protocols: `zeros` zero bytes, then 0x80.
[[nodiscard]] SyncSearch find_sync(Bytes bytes, std::size_t zeros);

}  // namespace tracebraid::coresight
