#pragma once

#include <vector>

#include "formats/pcap/time_servers.hpp"
#include "model/gap.hpp"
#include "reader/spans.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::pcap {

struct Loss {
  Gap gap;
  std::uint32_t interface = 0;
  std::optional<Reading> time;
};

/// Sound records that follow each other: one chunk.
struct Stretch {
  ByteRange range;
  std::uint64_t context = 0;  ///< What the container must know to begin reading here.
  std::uint64_t first_number = 1;
  std::uint32_t frames = 0;
  std::vector<Loss> losses;
  std::vector<ReadingSpan> spans;
};

/// What the scan of a capture finds. The container tells it of each record in turn.
class Index {
public:
  Index(const InputFile& file, Diagnostics& diagnostics) : file_(file), diagnostics_(diagnostics) {}

  std::uint32_t add_interface(Interface interface);
  void add_frame(const Frame& frame, ByteRange record, std::uint64_t context);
  /// Packets that the capture itself says it missed. Without a time, after the latest packet.
  void add_drops(std::uint64_t count, std::uint32_t interface, std::optional<Reading> time,
                 std::uint64_t offset);
  /// Bytes that cannot be read.
  void skip(ByteRange range, std::string_view cause, Severity severity = Severity::damage);
  /// What follows has another context.
  void end_stretch();
  void report(Problem problem) const;

  std::vector<Interface> interfaces;
  std::vector<Stretch> stretches;  ///< Complete after `end_stretch`.
  TimeServers servers;
  std::optional<Reading> first_time;
  std::optional<Reading> latest_time;
  bool is_local_time = false;  ///< Its times are dates in a zone that is not stated.

private:
  void add_loss(const Loss& loss);
  void cover(std::optional<Reading> time);

  const InputFile& file_;
  Diagnostics& diagnostics_;
  Stretch open_;
  Spans spans_;
};

}  // namespace tracebraid::pcap
