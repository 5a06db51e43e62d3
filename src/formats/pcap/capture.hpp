#pragma once

#include "formats/pcap/container.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::pcap {

/// A file of packets. Each interface is a stream.
class Capture final : public Source {
public:
  /// Scans it. Events keep up to `payload_bytes` of each payload.
  Capture(InputFile file, std::unique_ptr<Container> container, std::size_t payload_bytes,
          Diagnostics& diagnostics);

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& demand) const override;
  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override;
  void dump(const TextSink& out, Diagnostics& diagnostics) const override;

  [[nodiscard]] const std::vector<Interface>& interfaces() const { return interfaces_; }
  /// The stretch that holds the packet of this number.
  [[nodiscard]] const Stretch& stretch_of(std::uint64_t number) const;
  /// Fewer than the scan found, with a report, if the file has changed since.
  [[nodiscard]] Frames read(const Stretch& stretch, Diagnostics& diagnostics) const;

private:
  void describe(const Index& index);
  void decode(const Stretch& stretch, Batch& batch, Diagnostics& diagnostics) const;

  InputFile file_;
  std::unique_ptr<Container> container_;
  std::size_t payload_bytes_;
  std::vector<Interface> interfaces_;
  std::vector<Stretch> stretches_;
  mutable ClassRegistry classes_;
  mutable NamePool names_;
};

}  // namespace tracebraid::pcap
