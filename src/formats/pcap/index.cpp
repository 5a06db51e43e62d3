#include "formats/pcap/index.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"

namespace tracebraid::pcap {
namespace {

/// A stretch is one batch, and its bytes should stay in the processor's cache.
constexpr std::uint64_t stretch_bytes = std::uint64_t{512} * 1024;
constexpr std::size_t stretch_rows = 2048;
/// Joined files have some hundreds.
constexpr std::size_t most_interfaces = 65'536;

}  // namespace

std::uint32_t Index::add_interface(Interface interface) {
  if (interfaces.size() == most_interfaces) {
    refuse({.file = file_.name(),
            .cause = fmt::format("it has more than {} interfaces", most_interfaces),
            .advice = "Split it with editcap"});
  }
  if (interface.name.empty()) {
    interface.name = fmt::format("if{}", interfaces.size());
  }
  interfaces.push_back(std::move(interface));
  return static_cast<std::uint32_t>(interfaces.size() - 1);
}

void Index::add_frame(const Frame& frame, ByteRange record, std::uint64_t context) {
  if (open_.frames != 0 &&
      (record.begin - open_.range.begin >= stretch_bytes || open_.frames == stretch_rows)) {
    end_stretch();
  }
  if (open_.frames++ == 0) {
    open_.range.begin = record.begin;
    open_.context = context;
  }
  open_.range.end = record.end;
  cover(frame.time);
  if (frame.time) {
    first_time = first_time ? first_time : frame.time;
    latest_time = frame.time;
    servers.add(Layers(frame, interfaces[frame.interface]), *frame.time);
  }
}

void Index::add_drops(std::uint64_t count, std::uint32_t interface, std::optional<Reading> time,
                      std::uint64_t offset) {
  report({.code = "pcap.dropped_packets",
          .offset = offset,
          .cause = fmt::format("the capture missed {} on {}", counted(count, "packet"),
                               interfaces[interface].name),
          .advice = "Capture with a larger buffer or a narrower filter"});
  add_loss({{.reason = "dropped by the capture", .lost_events = count},
            interface,
            time ? time : latest_time});
}

void Index::skip(ByteRange range, std::string_view cause, Severity severity) {
  report({.severity = severity,
          .code = range.end >= file_.size() && severity == Severity::damage ? "pcap.truncated"
                                                                            : "pcap.bad_record",
          .offset = range.begin,
          .lost_bytes = range.size(),
          .cause = std::string(cause),
          .advice = "All whole packets are kept. Copy the file again if you can"});
  add_loss({{.reason = "damaged capture", .lost_bytes = range.size()}, 0, latest_time});
  end_stretch();
}

void Index::add_loss(const Loss& loss) {
  if (open_.losses.size() == stretch_rows) {
    end_stretch();
  }
  open_.losses.push_back(loss);
  cover(loss.time);
}

void Index::cover(std::optional<Reading> time) {
  spans_.add(time ? capture_clock : no_clock, time.value_or(Reading{}));
}

void Index::end_stretch() {
  if (!spans_.empty()) {
    open_.spans = spans_.take();
    stretches.push_back(std::exchange(open_, {.first_number = open_.first_number + open_.frames}));
  }
}

void Index::report(Problem problem) const {
  problem.file = file_.name();
  diagnostics_.report(std::move(problem));
}

}  // namespace tracebraid::pcap
