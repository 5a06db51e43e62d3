// The format of libpcap (draft-ietf-opsawg-pcap): one header, then a record for each packet. The
// library reads only from the start, and stops at the first damage.

#include "base/units.hpp"
#include "formats/pcap/container.hpp"
#include "reader/file_window.hpp"

namespace tracebraid::pcap {
namespace {

struct Variant {
  std::uint32_t magic;
  std::uint32_t tick;  // In nanoseconds.
  std::size_t record_header_size;
};

constexpr std::array<Variant, 3> variants{{
    {0xA1B2C3D4, 1000, 16},
    {0xA1B23C4D, 1, 16},
    {0xA1B2CD34, 1000, 24},  // Kuznetzov's, which some routers still write.
}};

constexpr std::size_t file_header_size = 24;
/// libpcap's limit for all link types but a few, such as USB.
constexpr std::uint32_t usual_snap_limit = 262'144;
constexpr std::uint32_t largest_packet = 16U << 20U;
/// After damage, a record is believed only if it lies so near in time to the last one.
constexpr std::int64_t resume_within_seconds = 86'400;

class ClassicContainer final : public Container {
public:
  ClassicContainer(const Variant& variant, bool is_big_endian)
      : variant_(variant), is_big_endian_(is_big_endian) {}

  [[nodiscard]] std::string_view name() const override { return "pcap"; }

  void scan(const InputFile& file, Index& index) override {
    FileWindow window(file);
    const Bytes header = window.at(0, file_header_size);
    if (header.size() < file_header_size) {
      refuse({.file = file.name(),
              .cause = "the capture ends inside its header",
              .advice = "Copy the file again"});
    }
    size_limit_ = std::clamp(word(header, 16), usual_snap_limit, largest_packet);
    index.add_interface({.link = static_cast<LinkType>(word(header, 20) & 0xFFFFU),
                         .snap_length = word(header, 16),
                         .tick = variant_.tick,
                         .is_big_endian = is_big_endian_});
    for (std::uint64_t offset = file_header_size, next = 0; offset < file.size(); offset = next) {
      const std::size_t size = record_size(window.at(offset, variant_.record_header_size));
      const Bytes record = window.at(offset, size);
      if (size != 0 && record.size() == size) {
        next = offset + size;
        index.add_frame(frame_of(record), {offset, next}, 0);
      } else {
        next = resume(window, offset + 1, file.size(), index.latest_time);
        index.skip({offset, next}, next == file.size()
                                       ? "the capture does not end with a whole packet"
                                       : "a packet's header is malformed");
      }
    }
  }

  [[nodiscard]] Frames read(const InputFile& file, const Stretch& stretch) const override {
    Frames frames;
    Bytes rest = frames.load(file, stretch.range);
    for (std::size_t size = 0; (size = record_size(rest)) != 0 && size <= rest.size();
         rest = rest.subspan(size)) {
      frames.add(frame_of(rest.first(size)), stretch.range.end - rest.size());
    }
    return frames;
  }

private:
  [[nodiscard]] std::uint32_t word(Bytes bytes, std::size_t offset) const {
    return load_in_order<std::uint32_t>(&bytes[offset], is_big_endian_);
  }

  /// Of the record that `bytes` start with; 0 if that is none. Writers that round up can give a
  /// fraction of exactly one second.
  [[nodiscard]] std::size_t record_size(Bytes bytes) const {
    const bool is_record = bytes.size() >= variant_.record_header_size &&
                           std::int64_t{word(bytes, 4)} * variant_.tick <= nanoseconds_per_second &&
                           word(bytes, 8) <= size_limit_ &&
                           (word(bytes, 0) | word(bytes, 8) | word(bytes, 12)) != 0;
    return is_record ? variant_.record_header_size + word(bytes, 8) : 0;
  }

  [[nodiscard]] Frame frame_of(Bytes record) const {
    return {.data = record.subspan(variant_.record_header_size),
            .length = word(record, 12),
            .time = Reading{word(record, 0) * std::uint64_t{nanoseconds_per_second} +
                            std::uint64_t{word(record, 4)} * variant_.tick}};
  }

  /// Records have no mark to find them by, so two in a row must look right in every way.
  [[nodiscard]] std::uint64_t resume(FileWindow& window, std::uint64_t offset, std::uint64_t end,
                                     std::optional<Reading> latest) const {
    const auto likely_size = [&](Bytes header, std::int64_t near_seconds) -> std::size_t {
      const std::size_t size = record_size(header);
      return size > variant_.record_header_size && word(header, 8) <= word(header, 12) &&
                     word(header, 12) <= size_limit_ &&
                     std::abs(word(header, 0) - near_seconds) <= resume_within_seconds
                 ? size
                 : 0;
    };
    const std::size_t header_size = variant_.record_header_size;
    for (; offset + header_size < end; ++offset) {
      const Bytes header = window.at(offset, header_size);
      if (header.size() < header_size) {
        break;
      }
      const std::int64_t seconds = word(header, 0);
      const std::size_t size = likely_size(
          header,
          latest ? static_cast<std::int64_t>(ticks(*latest)) / nanoseconds_per_second : seconds);
      if (size == 0 || offset + size > end) {
        continue;
      }
      const Bytes both = window.at(offset, size + header_size);
      if (both.size() < size + header_size || likely_size(both.subspan(size), seconds) != 0) {
        return offset;
      }
    }
    return end;
  }

  Variant variant_;
  bool is_big_endian_;
  std::uint32_t size_limit_ = 0;
};

}  // namespace

std::unique_ptr<Container> classic_container(std::string_view head) {
  for (const Variant& variant : variants) {
    for (const bool is_big_endian : {false, true}) {
      if (head.size() >= 4 &&
          load_in_order<std::uint32_t>(head.data(), is_big_endian) == variant.magic) {
        return std::make_unique<ClassicContainer>(variant, is_big_endian);
      }
    }
  }
  return nullptr;
}

}  // namespace tracebraid::pcap
