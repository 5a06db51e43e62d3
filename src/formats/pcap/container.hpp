#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/pcap/index.hpp"
#include "model/format.hpp"

namespace tracebraid::pcap {

/// The frames of a stretch, with the bytes that they refer to.
struct Frames {
  Buffer<std::uint8_t> bytes;
  std::vector<Frame> list;
  std::vector<std::uint64_t> offsets;  ///< Of each in the file.

  void add(const Frame& frame, std::uint64_t offset) {
    list.push_back(frame);
    offsets.push_back(offset);
  }

  /// Fills `bytes` with a range of a file, or with as much as it still has.
  Bytes load(const InputFile& file, ByteRange range) {
    std::uint8_t* room = bytes.room(range.size());
    bytes.commit(room + file.read(range.begin, {room, range.size()}));
    return {bytes.data(), bytes.size()};
  }
};

/// One way to store frames in a file.
class Container {
public:
  Container() = default;
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  virtual ~Container() = default;

  /// For people: "pcapng".
  [[nodiscard]] virtual std::string_view name() const = 0;
  virtual void scan(const InputFile& file, Index& index) = 0;
  /// Safe to use from many threads, after the scan.
  [[nodiscard]] virtual Frames read(const InputFile& file, const Stretch& stretch) const = 0;
};

// Each is null unless `head` is the start of such a file.
[[nodiscard]] std::unique_ptr<Container> classic_container(std::string_view head);
[[nodiscard]] std::unique_ptr<Container> pcapng_container(std::string_view head);

[[nodiscard]] Confidence score_candump(std::string_view head);
[[nodiscard]] std::unique_ptr<Container> candump_container(std::string_view head);

}  // namespace tracebraid::pcap
